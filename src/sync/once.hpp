#pragma once

#include <atomic>
#include <cstdint>

#include "base/compiler.hpp"
#include "base/function_ref.hpp"

namespace heddle::sync {

/// Runs a function once, while other callers wait. If the process forks meanwhile, the child runs it afresh.
class Once {
 public:
  template <typename Function>
  HEDDLE_INLINE void call(Function&& function) {
    if (!has_run()) [[unlikely]]
      call_first(function);
  }

  // Acquire: pairs with the release in `call_first`.
  bool has_run() const { return state_.load(std::memory_order_acquire) == kDone; }

 private:
  // Any other state is the id of the process in which a thread is running the function.
  static constexpr std::uint32_t kNotBegun = 0;
  static constexpr std::uint32_t kDone = ~0U;

  HEDDLE_COLD void call_first(FunctionRef<void()> function);

  std::atomic<std::uint32_t> state_{kNotBegun};
};

}  // namespace heddle::sync
