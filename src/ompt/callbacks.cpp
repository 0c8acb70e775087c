#include "ompt/callbacks.hpp"

#include <bit>

namespace heddle::ompt {
namespace {

constinit std::atomic<bool> is_closed{false};

/// A tool in C may pass any number, which C++ may not read as the enumeration.
bool exists(const ompt_callbacks_t& event) {
  const int number = std::bit_cast<int>(event);
  return number >= ompt_callback_thread_begin && number <= ompt_callback_error;
}

ompt_set_result_t availability(ompt_callbacks_t event) {
  switch (event) {
    // GCC compiles static loops, masked regions, flushes and reductions without a call, and Clang sections.
    case ompt_callback_work:
    case ompt_callback_masked:
    case ompt_callback_reduction: return ompt_set_sometimes_paired;
    case ompt_callback_dispatch:
    case ompt_callback_flush: return ompt_set_sometimes;
    default: return ompt_set_always;
  }
}

}  // namespace

constinit std::array<std::atomic<ompt_callback_t>, ompt_callback_error + 1> detail::callbacks{};

ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback) {
  if (!exists(event) || is_closed.load(std::memory_order_relaxed)) return ompt_set_error;
  detail::callbacks[event].store(callback, std::memory_order_seq_cst);
  return availability(event);
}

int get_callback(ompt_callbacks_t event, ompt_callback_t* callback) {
  const ompt_callback_t found = exists(event) ? detail::callbacks[event].load(std::memory_order_relaxed) : nullptr;
  if (found != nullptr) *callback = found;
  return found != nullptr ? 1 : 0;
}

void close_callbacks() {
  is_closed.store(true, std::memory_order_relaxed);
  for (std::atomic<ompt_callback_t>& callback : detail::callbacks) callback.store(nullptr, std::memory_order_seq_cst);
}

}  // namespace heddle::ompt
