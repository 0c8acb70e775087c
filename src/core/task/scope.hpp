#pragma once

#include <atomic>
#include <cstdint>

#include "base/compiler.hpp"
#include "sync/waiter.hpp"

namespace heddle::core {

struct Task;
struct TaskReductions;

/// Counts the deferred tasks of a taskgroup, or of an implicit task, to any depth. Every task counts here directly,
/// so a finished task is freed at once, however long the line of its descendants.
///
/// Invariant: `count` is the number of incomplete tasks plus the credits that threads hold in their ledgers.
struct Scope {
  /// The scope that `owner` was in before; null for an implicit task's.
  Scope* outer = nullptr;
  Task* owner = nullptr;
  sync::Waiter* waiter = nullptr;
  TaskReductions* reductions = nullptr;
  /// False where the runtime, not the program, opened it. `cancel taskgroup` passes over those.
  bool is_taskgroup = false;
  std::atomic<bool> cancelled{false};
  alignas(kCacheLine) std::atomic<std::int64_t> count{0};

  /// The scope may be gone as soon as the count is zero.
  void subtract(std::int64_t amount) {
    sync::Waiter& sleeper = *waiter;
    // Releases the tasks' writes to `Ledger::is_complete`. Sequentially consistent for the wake-up.
    if (count.fetch_sub(amount, std::memory_order_seq_cst) == amount) sleeper.wake();
  }
};

}  // namespace heddle::core
