// The callbacks for barriers and other waits, locks, reductions, cancellation, flushes and the error directive.

#include <cstdint>
#include <memory>
#include <utility>

#include "ompt/callbacks.hpp"
#include "ompt/host_listener.hpp"
#include "ompt/records.hpp"
#include "ompt/threads.hpp"
#include "os/processor.hpp"

namespace heddle::ompt {
namespace {

using events::Cancellable;
using events::Exclusion;
using events::ExclusionStep;
using events::Wait;

struct WaitNames {
  ompt_sync_region_t region;
  ompt_state_t state;
};

WaitNames names_of(Wait kind, const TaskRecord& task) {
  switch (kind) {
    case Wait::kExplicitBarrier: return {ompt_sync_region_barrier_explicit, ompt_state_wait_barrier_explicit};
    case Wait::kWorkshareBarrier:
      return {ompt_sync_region_barrier_implicit_workshare, ompt_state_wait_barrier_implicit_workshare};
    case Wait::kRegionBarrier:
      if (!task.standing.is_parallel) return {ompt_sync_region_barrier_teams, ompt_state_wait_barrier_teams};
      return {ompt_sync_region_barrier_implicit_parallel, ompt_state_wait_barrier_implicit_parallel};
    case Wait::kInternalBarrier:
      return {ompt_sync_region_barrier_implementation, ompt_state_wait_barrier_implementation};
    case Wait::kTaskgroup: return {ompt_sync_region_taskgroup, ompt_state_wait_taskgroup};
    default: return {ompt_sync_region_taskwait, ompt_state_wait_taskwait};
  }
}

struct ExclusionNames {
  ompt_mutex_t mutex;
  ompt_state_t state;
};

ExclusionNames names_of(Exclusion kind, bool is_test) {
  switch (kind) {
    case Exclusion::kLock: return {is_test ? ompt_mutex_test_lock : ompt_mutex_lock, ompt_state_wait_lock};
    case Exclusion::kNestLock:
      return {is_test ? ompt_mutex_test_nest_lock : ompt_mutex_nest_lock, ompt_state_wait_lock};
    case Exclusion::kCritical: return {ompt_mutex_critical, ompt_state_wait_critical};
    case Exclusion::kAtomic: return {ompt_mutex_atomic, ompt_state_wait_atomic};
    default: return {ompt_mutex_ordered, ompt_state_wait_ordered};
  }
}

int flag_of(Cancellable construct) {
  switch (construct) {
    case Cancellable::kParallel: return ompt_cancel_parallel;
    case Cancellable::kLoop: return ompt_cancel_loop;
    case Cancellable::kSections: return ompt_cancel_sections;
    default: return ompt_cancel_taskgroup;
  }
}

bool is_in_single(const TaskRecord& task) { return task.work && task.work->kind == ompt_work_single_executor; }

void enter_taskgroup(TaskRecord& task) {
  if (task.work && is_in_single(task)) {
    task.suspended_work = new TaskRecord::SuspendedWork{*task.work, task.taskgroups, task.suspended_work};
    task.work.reset();
  }
  ++task.taskgroups;
}

void leave_taskgroup(TaskRecord& task) {
  --task.taskgroups;
  if (task.suspended_work == nullptr || task.suspended_work->taskgroups != task.taskgroups) return;
  const std::unique_ptr<TaskRecord::SuspendedWork> suspended(task.suspended_work);
  task.suspended_work = suspended->outer;
  task.work = suspended->work;
}

// Locks and flushes need no thread record in the core, so this may be the first that it hears of the thread.
TaskRecord* task_of_any_thread() {
  core::Thread::current();
  return this_task();
}

}  // namespace

void HostListener::taskgroup(Edge edge, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  edge == Edge::kBegin ? enter_taskgroup(*task) : leave_taskgroup(*task);
  call<ompt_callback_sync_region_t>(ompt_callback_sync_region, ompt_sync_region_taskgroup, endpoint_of(edge),
                                    &task->standing.region->data, &task->data, code_of(caller, *task));
}

void HostListener::wait(Edge edge, Wait kind, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  const bool begins = edge == Edge::kBegin;
  if (kind == Wait::kTaskyield) {
    task->is_yielding = begins;
    return set_enter_frame(*task, begins ? caller.frame : nullptr);
  }
  const WaitNames names = names_of(kind, *task);
  const bool ends_region = kind == Wait::kRegionBarrier;
  ompt_data_t* region = ends_region && !begins ? nullptr : &task->standing.region->data;
  const auto tell = [&](ompt_callbacks_t event) {
    // A taskgroup's region began earlier than its wait.
    if (event == ompt_callback_sync_region && kind == Wait::kTaskgroup) return;
    call<ompt_callback_sync_region_t>(event, names.region, endpoint_of(edge), region, &task->data,
                                      !ends_region                ? code_of(caller, *task)
                                      : caller.pointer != nullptr ? task->standing.region->caller.pointer
                                                                  : nullptr);
  };
  if (begins) {
    // A `single` region that is open at the end of a taskgroup began inside that.
    const bool ends_work = kind == Wait::kTaskgroup
                               ? is_in_single(*task)
                               : kind != Wait::kTaskwait && task->work && task->work->may_end_unseen;
    if (ends_region || ends_work) end_work(*task, nullptr);
    // The workers have read it, and the primary will write it first thing in the next region.
    if (ends_region && task->standing.thread_number == 0) os::prefetch_for_write(region);
    if (ends_region) task->frame.exit_frame.ptr = nullptr;
    set_enter_frame(*task, ends_region ? nullptr : caller.frame);
    tell(ompt_callback_sync_region);
    task->state = names.state;
    tell(ompt_callback_sync_region_wait);
  } else {
    tell(ompt_callback_sync_region_wait);
    task->state.reset();
    tell(ompt_callback_sync_region);
    set_enter_frame(*task, nullptr);
  }
}

void HostListener::reduction(Edge edge, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  task->state = edge == Edge::kBegin ? std::optional(ompt_state_work_reduction) : std::nullopt;
  call<ompt_callback_sync_region_t>(ompt_callback_reduction, ompt_sync_region_reduction, endpoint_of(edge),
                                    &task->standing.region->data, &task->data, code_of(caller, *task));
}

void HostListener::exclusion(ExclusionStep step, Exclusion kind, const void* lock, std::uint32_t hint,
                             CodeAddress caller) {
  TaskRecord* task = task_of_any_thread();
  if (task == nullptr) return;
  const auto id = reinterpret_cast<std::uintptr_t>(lock);
  // A task that asked without waiting is in no wait state when it gets the lock.
  const bool is_test = step == ExclusionStep::kTried || (step == ExclusionStep::kAcquired && task->wait_id != id);
  const ExclusionNames names = names_of(kind, is_test);
  if (step == ExclusionStep::kRequested) {
    task->wait_id = id;
    task->state = names.state;
    set_enter_frame(*task, caller.frame);
  } else if (task->wait_id == id) {
    task->state.reset();
    task->wait_id = 0;
    set_enter_frame(*task, nullptr);
  }
  switch (step) {
    case ExclusionStep::kCreated:
    case ExclusionStep::kRequested:
    case ExclusionStep::kTried:
      return call<ompt_callback_mutex_acquire_t>(
          step == ExclusionStep::kCreated ? ompt_callback_lock_init : ompt_callback_mutex_acquire, names.mutex, hint,
          kMutexImplementation, id, code_of(caller, *task));
    case ExclusionStep::kAcquired:
      return call<ompt_callback_mutex_t>(ompt_callback_mutex_acquired, names.mutex, id, code_of(caller, *task));
    case ExclusionStep::kReleased:
      return call<ompt_callback_mutex_t>(ompt_callback_mutex_released, names.mutex, id, code_of(caller, *task));
    case ExclusionStep::kDestroyed:
      return call<ompt_callback_mutex_t>(ompt_callback_lock_destroy, names.mutex, id, code_of(caller, *task));
    case ExclusionStep::kAcquiredAgain:
      return call<ompt_callback_nest_lock_t>(ompt_callback_nest_lock, ompt_scope_begin, id, code_of(caller, *task));
    case ExclusionStep::kReleasedOnce:
      return call<ompt_callback_nest_lock_t>(ompt_callback_nest_lock, ompt_scope_end, id, code_of(caller, *task));
  }
}

void HostListener::cancellation(events::CancelStep step, Cancellable construct, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  task->is_cancelled |= construct == Cancellable::kTaskgroup;
  if (task->work && construct != Cancellable::kTaskgroup) task->work->may_end_unseen = true;
  const int how = step == events::CancelStep::kActivated ? ompt_cancel_activated : ompt_cancel_detected;
  call<ompt_callback_cancel_t>(ompt_callback_cancel, &task->data, how | flag_of(construct), code_of(caller, *task));
}

void HostListener::flush(CodeAddress caller) {
  const TaskRecord* task = task_of_any_thread();
  if (task != nullptr) call<ompt_callback_flush_t>(ompt_callback_flush, &this_thread()->data, code_of(caller, *task));
}

void HostListener::error(bool is_fatal, std::string_view message, CodeAddress caller) {
  const TaskRecord* task = task_of_any_thread();
  if (task == nullptr) return;
  call<ompt_callback_error_t>(ompt_callback_error, is_fatal ? ompt_fatal : ompt_warning, message.data(), message.size(),
                              code_of(caller, *task));
}

}  // namespace heddle::ompt
