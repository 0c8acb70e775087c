#pragma once

#include <algorithm>
#include <cstdint>

#include "base/compiler.hpp"
#include "config/settings.hpp"
#include "core/depend/dependence.hpp"
#include "core/task/run.hpp"
#include "core/task/task.hpp"
#include "core/task/wait.hpp"
#include "core/thread.hpp"

/// Creating explicit tasks. Get one from `allocate_task`, fill its payload, and `submit` it.
namespace heddle::core {

/// Creators do not run tasks at once deeper than this, so a long line of them needs no deep stack.
inline constexpr std::uint8_t kDeepestAtOnce = 48;

/// Whether the next task should run at once, if nothing about the task itself decides.
HEDDLE_INLINE bool prefers_at_once(Thread& thread) {
  const Task& creator = *thread.task;
  Member& member = *thread.member;
  if (creator.traits.final) [[unlikely]]
    return true;
  return creator.depth < kDeepestAtOnce &&
         (member.deferral_pacing.has_enough(member.deque) || member.runs_tasks_eagerly);
}

/// The same for a task with a priority, which waits in the team's shared queue.
HEDDLE_INLINE bool prefers_at_once(Thread& thread, std::int32_t priority) {
  if (priority == 0 || thread.task->traits.final) [[likely]]
    return prefers_at_once(thread);
  return thread.task->depth < kDeepestAtOnce && thread.member->team->shared_queue.size() >= DeferralPacing::kPlenty;
}

/// False if something about the task itself, besides dependences, bears on when or where it runs.
HEDDLE_INLINE bool is_ordinary(const Task& task) {
  return !task.traits.detached && !task.traits.background && task.priority == 0;
}

/// Runs what an eager member had to defer, once its stack has unwound.
void catch_up(Thread& thread);

/// For a task that is counted nowhere and runs before its creator goes on. Only its traits need be set.
HEDDLE_INLINE void begin_at_once(Thread& thread, Task& task, CodeAddress caller, Dependences dependences = {}) {
  const Task& creator = *thread.task;
  task.controls = creator.controls;
  task.siblings = creator.siblings;
  task.scope = creator.scope;
  if (creator.traits.final) [[unlikely]]
    task.traits.final = task.traits.undeferred = true;
  task.depth = creator.depth + (creator.depth < kDeepestAtOnce ? 1 : 0);
  events::emit(&events::Listener::task_created, task, dependences, caller);
  enter_task(thread, task);
}

HEDDLE_INLINE void end_at_once(Thread& thread, Task& task) {
  leave_task(thread, task);
  if (thread.member->runs_tasks_eagerly) [[unlikely]]
    catch_up(thread);
}

HEDDLE_INLINE void run_at_once(Thread& thread, Task& task, TaskEntry entry, void* payload, CodeAddress caller) {
  begin_at_once(thread, task, caller);
  call_entry(thread, entry, payload);
  end_at_once(thread, task);
}

/// What OMP_MAX_TASK_PRIORITY allows of it.
inline std::int32_t allowed_priority(std::int32_t priority) {
  return std::clamp(priority, 0, config::settings().max_task_priority);
}

/// Makes the task wait for an event too, and returns the event.
inline Task* detach(Task& task) {
  task.traits.detached = true;
  task.outstanding.store(2, std::memory_order_relaxed);
  return &task;
}

/// Defers the task, whatever `prefers_at_once` says.
void defer(Thread& thread, Task& task, Dependences dependences, CodeAddress caller);

/// For a deferred task: defers `task` as another child of its own creator.
void defer_as_sibling(Thread& thread, Task& task);

/// Defers the task or runs it, and frees it when it is complete.
void submit(Thread& thread, Task& task, Dependences dependences, CodeAddress caller);

/// `taskwait nowait`: later siblings wait for these dependences, and the creator does not.
void submit_empty_task(Thread& thread, Dependences dependences, CodeAddress caller);

/// For a compiler that calls an undeferred task's code itself: first `await_dependences`, then these two round the
/// call. A detached task may outlast its body, so its dependences must also go to `count_detached`.
void count_detached(Thread& thread, Task& task, Dependences dependences, CodeAddress caller);
void begin_undeferred(Thread& thread, Task& task, CodeAddress caller, Dependences dependences = {});
void end_undeferred(Thread& thread, Task& task);

}  // namespace heddle::core
