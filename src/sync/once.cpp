#include "sync/once.hpp"

#include <unistd.h>

#include "os/futex.hpp"

namespace heddle::sync {

void Once::call_first(FunctionRef<void()> function) {
  const auto process = static_cast<std::uint32_t>(getpid());
  // Acquire: pairs with the release after the function.
  for (std::uint32_t state; (state = state_.load(std::memory_order_acquire)) != kDone;) {
    if (state == process) {
      os::futex_wait(state_, process);
    } else if (state_.compare_exchange_strong(state, process, std::memory_order_relaxed)) {
      function();
      state_.store(kDone, std::memory_order_release);  // Pairs with the load above, and with `has_run`.
      os::futex_wake_all(state_);
    }
  }
}

}  // namespace heddle::sync
