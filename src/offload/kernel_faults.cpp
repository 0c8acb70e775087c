#include "offload/kernel_faults.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <ctime>

#include "config/settings.hpp"
#include "core/thread.hpp"
#include "offload/registry.hpp"
#include "os/module.hpp"
#include "os/report.hpp"
#include "os/signals.hpp"
#include "sync/once.hpp"

namespace heddle::offload {
namespace {

constinit sync::Once installed;
constinit std::array<struct sigaction, NSIG> earlier_actions{};
constinit ReportFault checkers_reporter = nullptr;
/// One report is enough when all threads of a kernel fault, or the program's handler aborts.
constinit sync::Once reported;
/// The thread that is making it. If the report fails, that thread must not wait for it.
constinit std::atomic<const core::Thread*> reporting{nullptr};

bool is_checked() { return config::settings().check.enabled || config::settings().check.keeps_traces(); }

/// A kernel may have faulted inside malloc, whose lock the report would then wait for.
class Deadline {
 public:
  Deadline() {
    constexpr itimerspec kLimit{.it_value = {.tv_sec = 30}};
    sigevent end{};
    end.sigev_notify = SIGEV_SIGNAL;
    end.sigev_signo = SIGKILL;
    is_set_ = timer_create(CLOCK_MONOTONIC, &end, &timer_) == 0 && timer_settime(timer_, 0, &kLimit, nullptr) == 0;
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() {
    if (is_set_) timer_delete(timer_);
  }

 private:
  timer_t timer_{};
  bool is_set_;
};

ReportFault load_reporter() {
  const Result<void*> entry = os::load_module("check", "heddle_report_fault");
  return entry ? reinterpret_cast<ReportFault>(*entry) : nullptr;
}

/// A fault on the host may be none of Heddle's business, so nothing is allocated for it here.
bool report(const siginfo_t& details, const void* context, std::optional<int> device, bool may_be_expected) {
  std::optional<Deadline> deadline;
  if (device) deadline.emplace();
  const ReportFault reporter = device ? load_reporter() : checkers_reporter;
  if (reporter == nullptr) return false;
  const std::uintptr_t stack_limit = device ? device::own_stack_limit() : 0;
  FaultReport facts{device::Fault::from_signal(details, context, stack_limit), device, may_be_expected};
  if (device && facts.fault.kind == device::Fault::Kind::kBadAddress && !is_checked())
    facts.nearby = require_target(*device, "a kernel")->data().describe_nearest(DeviceAddress{facts.fault.address});
  return reporter(facts);
}

void on_signal(int signal, siginfo_t* details, void* context) {
  const int programs_errno = errno;
  const struct sigaction& earlier = earlier_actions[signal];
  const core::Thread* const thread = core::Thread::current_if_known();
  const bool is_own = details->si_code > 0 || (signal == SIGABRT && details->si_pid == getpid());
  const bool is_protection = signal == SIGSEGV && details->si_code == SEGV_ACCERR;
  const bool may_be_expected = os::is_handler(earlier) && is_protection;
  // A thread that is ending is no member of any team, and a new worker's team may have had no region yet.
  const bool has_region = thread != nullptr && thread->member != nullptr && thread->region().group != nullptr;
  const bool is_in_kernel = has_region && thread->device_number() && !os::is_failing();
  if (is_own && is_checked() && (signal == SIGSEGV || is_in_kernel)) {
    if (report(*details, context, is_in_kernel ? thread->device_number() : std::nullopt, may_be_expected)) {
      errno = programs_errno;
      return;
    }
  } else if (is_own && is_in_kernel && !may_be_expected && reporting.load() != thread) {
    reported.call([&] {
      reporting.store(thread);
      report(*details, context, thread->device_number(), may_be_expected);
    });
  }
  errno = programs_errno;
  os::pass_signal_on(earlier, signal, details, context);
}

}  // namespace

void catch_faults() {
  installed.call([] {
    if (is_checked()) checkers_reporter = load_reporter();
    os::give_thread_a_signal_stack();
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    for (const int signal : device::kFaultSignals) {
      // The program's handler is to run with the signals blocked that it asked for.
      sigaction(signal, nullptr, &earlier_actions[signal]);
      action.sa_mask = earlier_actions[signal].sa_mask;
      action.sa_flags = SA_SIGINFO | SA_ONSTACK | (earlier_actions[signal].sa_flags & (SA_NODEFER | SA_RESTART));
      sigaction(signal, &action, nullptr);
    }
  });
}

}  // namespace heddle::offload
