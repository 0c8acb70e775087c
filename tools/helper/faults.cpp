#include "helper/faults.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

namespace heddle::helper {
namespace {

using device::Fault;

constinit Server* listener = nullptr;
constinit thread_local std::uintptr_t stack_limit = 0;

/// Lets the handler run on a thread whose stack is full.
class SignalStack {
 public:
  SignalStack() {
    stack_limit = device::own_stack_limit();
    const stack_t stack{.ss_sp = memory_.get(), .ss_size = kSize};
    sigaltstack(&stack, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() {
    const stack_t none{.ss_flags = SS_DISABLE};
    sigaltstack(&none, nullptr);
  }

 private:
  static constexpr std::size_t kSize = std::size_t{128} << 10;

  std::unique_ptr<std::byte[]> memory_ = std::make_unique_for_overwrite<std::byte[]>(kSize);
};

void on_signal(int /*signal*/, siginfo_t* details, void* context) {
  const int kernels_errno = errno;
  listener->report(Fault::from_signal(*details, context, stack_limit));
  errno = kernels_errno;
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
};

void* run_with_signal_stack(void* start) {
  const ThreadStart thread = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(start));
  const SignalStack stack;
  return thread.function(thread.argument);
}

}  // namespace

void report_faults_to(Server& server) {
  listener = &server;
  // The first backtrace loads the unwinder, which a signal handler must not do.
  static_cast<void>(Fault::from_call(Fault::Kind::kExit, nullptr));
  static const SignalStack stack;
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : device::kFaultSignals) sigaction(signal, &action, nullptr);
}

// These two stand in front of the C library's, for the runtime and for kernels.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

HEDDLE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                                 void* argument) noexcept {
  static const auto create = reinterpret_cast<decltype(&::pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  auto* const start = new (std::nothrow) ThreadStart{function, argument};
  const int error = start != nullptr ? create(thread, attributes, run_with_signal_stack, start) : EAGAIN;
  if (error != 0) delete start;
  return error;
}

HEDDLE_EXPORT void exit(int status) noexcept {
  if (listener != nullptr) listener->report(Fault::from_call(Fault::Kind::kExit, __builtin_return_address(0)));
  std::_Exit(status);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace heddle::helper
