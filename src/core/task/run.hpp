#pragma once

#include <cstddef>

#include "base/compiler.hpp"
#include "core/task/family.hpp"
#include "core/task/task.hpp"
#include "core/team/cancel.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"

/// The steps of an explicit task's life that every way of running one shares.
namespace heddle::core {

/// A race detector takes a reused block for the same variables, unless it has been through `free`. Set, if at all,
/// before the first task.
[[gnu::visibility("hidden")]] inline constinit bool tasks_need_fresh_memory = false;

/// For `allocate_task`: a payload that is too large or too strictly aligned for a slab.
Task& allocate_task_on_heap(std::size_t size, std::size_t alignment);

/// A task with room for a payload, which is aligned to a cache line at least.
HEDDLE_INLINE Task& allocate_task(Thread& thread, TaskEntry entry, TaskTraits traits, std::size_t size,
                                  std::size_t alignment) {
  const bool is_small =
      size <= sync::Slabs::kLargest - sizeof(Task) && alignment <= kCacheLine && !tasks_need_fresh_memory;
  Task& task = __builtin_expect(is_small, 1)
                   ? *new (thread.slabs.allocate(sync::Slabs::class_of(sizeof(Task) + size))) Task
                   : allocate_task_on_heap(size, alignment);
  task.siblings = nullptr;
  task.payload_size = static_cast<std::uint32_t>(size);
  task.traits = traits;
  task.entry = entry;
  task.home = is_small ? &thread.slabs : nullptr;
  task.priority = 0;
  return task;
}

/// At least the alignment that the task was allocated with.
inline std::size_t payload_alignment(const Task& task) {
  return task.home != nullptr ? kCacheLine : std::size_t{1} << task.heap_alignment_bits;
}

void free_task_on_heap(Task& task);

HEDDLE_INLINE void free_task(Thread& thread, Task& task) {
  events::emit(&events::Listener::task, events::TaskStep::kFreed, task);
  if (task.home == nullptr) [[unlikely]]
    return free_task_on_heap(task);
  thread.slabs.free(&task, sync::Slabs::class_of(sizeof(Task) + task.payload_size), *task.home);
}

/// Makes `task` the thread's current one.
HEDDLE_INLINE void enter_task(Thread& thread, Task& task) {
  task.beneath = thread.task;
  task.children = nullptr;
  task.floor = thread.member->deque.bottom();
  thread.task = &task;
  events::emit(&events::Listener::task, events::TaskStep::kStarted, task);
}

HEDDLE_INLINE void leave_task(Thread& thread, Task& task) {
  events::emit(&events::Listener::task, events::TaskStep::kFinished, task);
  if (task.children != nullptr) task.children->close(thread);
  thread.task = task.beneath;
}

/// Whether the current task, which has not begun its work, is cancelled. A detached task runs all the same, as its
/// code may be what fulfils its event.
HEDDLE_INLINE bool is_discarded(const Thread& thread) {
  return __builtin_expect(thread.can_cancel, 0) && !thread.task->traits.detached &&
         is_cancelled(thread, Cancellable::kTaskgroup);
}

/// Calls the current task's code, unless the task is cancelled.
template <typename Function, typename... Arguments>
HEDDLE_INLINE void call_unless_discarded(Thread& thread, Function function, Arguments... arguments) {
  if (is_discarded(thread)) [[unlikely]]
    return events::emit(&events::Listener::task, events::TaskStep::kDiscarded, *thread.task);
  events::call_program(function, arguments...);
}

HEDDLE_INLINE void call_entry(Thread& thread, TaskEntry entry, void* payload) {
  if (thread.task->traits.must_be_entered) return events::call_program(entry, payload);
  call_unless_discarded(thread, entry, payload);
}

/// Runs a deferred task of the thread's team. Returns one of the tasks that this released, if the caller should run
/// it next.
Task* run_deferred(Thread& thread, Task& task);

/// After the body of a counted task has run on a member of its team. Returns as `run_deferred` does.
Task* finish_counted(Thread& thread, Task& task);
/// After the body of a counted task has run on another thread. The task to run next is a background one.
Task* finish_elsewhere(Thread& thread, Task& task);

/// Puts a task that may run where the team will find it. The thread is a member of that team.
void make_ready(Thread& thread, Task& task);

/// A detached task's event is its address.
void fulfil_event(Thread& thread, Task& task);

}  // namespace heddle::core
