#include "offload/kernel_faults.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>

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
/// One report is enough when all threads of a kernel fault, or the program's handler aborts.
constinit sync::Once reported;

bool is_checked() { return config::settings().check.enabled || config::settings().check.keeps_traces(); }

bool report(const siginfo_t& details, const void* context, std::optional<int> device, bool may_be_expected) {
  const Result<void*> entry = os::load_module("check", "heddle_report_fault");
  if (!entry) return false;
  FaultReport facts{device::Fault::from_signal(details, context, device::own_stack_limit()), device, may_be_expected};
  if (device && facts.fault.kind == device::Fault::Kind::kBadAddress && !is_checked())
    facts.nearby = require_target(*device, "a kernel")->data().describe_nearest(DeviceAddress{facts.fault.address});
  return reinterpret_cast<ReportFault>(*entry)(facts);
}

void on_signal(int signal, siginfo_t* details, void* context) {
  const int programs_errno = errno;
  const struct sigaction& earlier = earlier_actions[signal];
  const core::Thread* const thread = core::Thread::current_if_known();
  const bool is_own = details->si_code > 0 || (signal == SIGABRT && details->si_pid == getpid());
  const bool is_protection = signal == SIGSEGV && details->si_code == SEGV_ACCERR;
  const bool may_be_expected = os::is_handler(earlier) && is_protection;
  const bool is_in_kernel = thread != nullptr && thread->device_number() && !os::is_failing();
  if (is_own && is_checked() && (signal == SIGSEGV || is_in_kernel)) {
    if (report(*details, context, is_in_kernel ? thread->device_number() : std::nullopt, may_be_expected)) {
      errno = programs_errno;
      return;
    }
  } else if (is_own && is_in_kernel && !may_be_expected) {
    reported.call([&] { report(*details, context, thread->device_number(), may_be_expected); });
  }
  errno = programs_errno;
  os::pass_signal_on(earlier, signal, details, context);
}

}  // namespace

void catch_faults() {
  installed.call([] {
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
