#pragma once

#include <omp-tools.h>

#include <array>
#include <atomic>

#include "events/events.hpp"
#include "ompt/records.hpp"

/// The callbacks that the tool has registered.
namespace heddle::ompt {

namespace detail {
extern constinit std::array<std::atomic<ompt_callback_t>, ompt_callback_error + 1> callbacks;
}

ompt_set_result_t set_callback(ompt_callbacks_t event, ompt_callback_t callback);
int get_callback(ompt_callbacks_t event, ompt_callback_t* callback);

/// Removes them all, and refuses new ones.
void close_callbacks();

constexpr ompt_scope_endpoint_t endpoint_of(events::Edge edge) {
  return edge == events::Edge::kBegin ? ompt_scope_begin : ompt_scope_end;
}

inline bool wants(ompt_callbacks_t event) {
  return detail::callbacks[event].load(std::memory_order_relaxed) != nullptr;
}

/// Invariant: a thread counts itself in and then looks for the callback; finalisation removes the callbacks and then
/// waits for the counts. Both are sequentially consistent, so no callback begins after the finalizer has.
class InCallback {
 public:
  InCallback() : thread_(this_thread()) {
    if (thread_ != nullptr) thread_->callbacks_running.fetch_add(1, std::memory_order_seq_cst);
  }
  ~InCallback() {
    if (thread_ == nullptr) return;
    // Only this thread writes it. Release: pairs with the load in `await_callbacks`.
    std::atomic<std::uint32_t>& running = thread_->callbacks_running;
    running.store(running.load(std::memory_order_relaxed) - 1, std::memory_order_release);
  }
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;

  template <typename Callback>
  Callback find(ompt_callbacks_t event) const {
    return reinterpret_cast<Callback>(detail::callbacks[event].load(std::memory_order_seq_cst));
  }

 private:
  ThreadRecord* thread_;
};

template <typename Callback, typename... Arguments>
void call(ompt_callbacks_t event, Arguments... arguments) {
  if (!wants(event)) return;
  const InCallback in_callback;
  if (const auto callback = in_callback.find<Callback>(event)) callback(arguments...);
}

}  // namespace heddle::ompt
