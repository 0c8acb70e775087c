#include "os/signals.hpp"

#include <sys/mman.h>

#include <cstddef>

namespace heddle::os {

void pass_signal_on(const struct sigaction& earlier, int signal, siginfo_t* details, void* context) {
  const bool was_sent = details->si_code <= 0;
  if (earlier.sa_handler == SIG_IGN && was_sent) return;
  if (!is_handler(earlier) || (earlier.sa_flags & SA_RESETHAND) != 0) {
    // A fault happens again once the handler returns. A breakpoint does not.
    sigaction(signal, &earlier, nullptr);
    if (was_sent || signal == SIGTRAP) raise(signal);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, details, context);
  } else {
    earlier.sa_handler(signal);
  }
}

void give_thread_a_signal_stack() {
  // Reading debug information takes much stack.
  constexpr std::size_t kSize = std::size_t{2} << 20;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0),
           .ss_size = kSize};
  if (stack.ss_sp != MAP_FAILED) sigaltstack(&stack, nullptr);
}

}  // namespace heddle::os
