#include "profile/crash.hpp"

#include <dlfcn.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace heddle::profile {
namespace {

using Rescue = void (*)(bool is_fatal);

constinit Rescue rescue_timeline = nullptr;
constinit const void* runtime_code = nullptr;
constinit std::array<struct sigaction, NSIG> earlier_actions{};

/// The runtime's handler only reports a kernel's fault and passes it on. If this one returned, the fault would recur.
bool is_in_runtime(void* handler) {
  dl_find_object object;
  return _dl_find_object(handler, &object) == 0 && object.dlfo_map_start <= runtime_code &&
         runtime_code < object.dlfo_map_end;
}

void on_signal(int number, siginfo_t* information, void* context) {
  const struct sigaction& earlier = earlier_actions[number];
  struct sigaction current;
  sigaction(number, nullptr, &current);
  // A handler that the program set later may call this one in passing, and expects it to return.
  const bool is_fatal = earlier.sa_handler == SIG_DFL && (current.sa_sigaction == on_signal ||
                                                          is_in_runtime(reinterpret_cast<void*>(current.sa_sigaction)));
  const int programs_errno = errno;
  rescue_timeline(is_fatal);
  errno = programs_errno;

  if (is_fatal) {
    sigaction(number, &earlier, nullptr);
    // It arrives when this handler returns, so a core file shows the program where it failed.
    static_cast<void>(raise(number));
  } else if (earlier.sa_handler != SIG_DFL) {
    (earlier.sa_flags & SA_SIGINFO) != 0 ? earlier.sa_sigaction(number, information, context)
                                         : earlier.sa_handler(number);
  }
}

}  // namespace

void watch_for_crashes(void (*rescue)(bool is_fatal), const void* in_runtime) {
  rescue_timeline = rescue;
  runtime_code = in_runtime;
  for (const int number :
       {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU}) {
    struct sigaction& earlier = earlier_actions[number];
    sigaction(number, nullptr, &earlier);
    if (earlier.sa_handler == SIG_IGN) continue;
    struct sigaction action = earlier;
    action.sa_sigaction = on_signal;
    action.sa_flags = earlier.sa_handler == SIG_DFL ? SA_SIGINFO | SA_ONSTACK : earlier.sa_flags | SA_SIGINFO;
    sigaction(number, &action, nullptr);
  }
}

}  // namespace heddle::profile
