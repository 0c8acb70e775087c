#pragma once

#include <cstdint>

#include "base/function_ref.hpp"
#include "sync/spinner.hpp"
#include "sync/waiter.hpp"

/// What a member does while it waits: it runs its own tasks, then steals, then sleeps.
///
/// `done` stays true once it is true, and whoever makes it so wakes the thread by name, or wakes `event`.
namespace heddle::core {

class Thread;

/// For a member at a barrier or the like. It leaves its deque empty.
void run_any_tasks_until(Thread& thread, FunctionRef<bool()> done, sync::WaitList* event, sync::Spinner& spinner);

/// For a task that waits. The thread runs only that task's descendants meanwhile, as another task might need a lock
/// that the waiting one holds. False if it slept for `patience_ns` with nothing to do.
bool run_descendants_until(Thread& thread, FunctionRef<bool()> done,
                           std::uint64_t patience_ns = sync::Waiter::kForever);

/// The same, until the current task's children are complete.
void run_descendants_until_children_complete(Thread& thread);

/// False if none is at hand.
bool run_one_descendant(Thread& thread);

}  // namespace heddle::core
