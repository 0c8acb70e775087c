#include "device/emu/faults.hpp"

#include <array>
#include <cinttypes>
#include <csignal>
#include <mutex>

#include "base/text.hpp"
#include "device/emu/team.hpp"
#include "os/signals.hpp"

namespace heddle::device::emu {
namespace {

constinit std::array<struct sigaction, NSIG> earlier_actions{};

std::string describe(int signal, const siginfo_t& details) {
  if (signal == SIGFPE) return "a thread divided an integer by zero, or overflowed in a division";
  if (details.si_code == SI_KERNEL) return "a thread used an illegal or misaligned address";
  return format("a thread used the illegal address 0x%" PRIxPTR, reinterpret_cast<std::uintptr_t>(details.si_addr));
}

void on_fault(int signal, siginfo_t* details, void* context) {
  const bool was_sent = details->si_code <= 0;
  if (Team::current() != nullptr && !was_sent) Team::current()->fail(describe(signal, *details));
  os::pass_signal_on(earlier_actions[signal], signal, details, context);
}

}  // namespace

void catch_kernel_faults() {
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  // In a kernel the handler never returns, so the signal must not stay blocked.
  action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  static std::once_flag installed;
  std::call_once(installed, [&] {
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE}) sigaction(signal, &action, &earlier_actions[signal]);
  });
}

}  // namespace heddle::device::emu
