#pragma once

#include "base/compiler.hpp"
#include "core/depend/dependence.hpp"
#include "core/task/scheduler.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"

/// The constructs that wait for tasks.
namespace heddle::core {

/// `taskwait`.
HEDDLE_INLINE void await_children(Thread& thread, CodeAddress caller) {
  const events::WaitSpan span(events::Wait::kTaskwait, caller);
  if (thread.task->children != nullptr) run_descendants_until_children_complete(thread);
}

/// Waits for the children that a task with these dependences would wait for.
void await_dependences(Thread& thread, Dependences dependences, CodeAddress caller = {});

/// `taskyield`.
HEDDLE_INLINE void yield_to_descendant(Thread& thread, CodeAddress caller) {
  const events::WaitSpan span(events::Wait::kTaskyield, caller);
  run_one_descendant(thread);
}

enum class ScopeOrigin : bool { kRuntime, kProgram };
Scope& begin_taskgroup(Thread& thread, ScopeOrigin origin, CodeAddress caller);
/// Also combines the group's task reductions.
void end_taskgroup(Thread& thread, CodeAddress caller);

/// For `complete_descendants`, when there may be some.
void complete_outstanding_descendants(Thread& thread, Member& member);

/// For a member at a barrier: waits for every task that descends from its implicit task.
HEDDLE_INLINE void complete_descendants(Thread& thread, Member& member) {
  const Task& task = member.implicit_task;
  // Acquire: pairs with `Scope::subtract`.
  if (task.children != nullptr || task.scope != &member.scope ||
      member.scope.count.load(std::memory_order_acquire) != 0) [[unlikely]] {
    complete_outstanding_descendants(thread, member);
  }
}

}  // namespace heddle::core
