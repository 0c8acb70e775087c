// The callbacks for explicit tasks and dependences.

#include <mutex>

#include "base/small_vector.hpp"
#include "ompt/callbacks.hpp"
#include "ompt/host_listener.hpp"
#include "ompt/records.hpp"

namespace heddle::ompt {
namespace {

using events::DependenceKind;
using events::TaskStep;

TaskRecord& record_of(events::Subject& task) {
  if (task.record == nullptr) task.record = &TaskRecord::make();
  return *static_cast<TaskRecord*>(task.record);
}

int flags_of(core::TaskTraits traits) {
  const auto flag = [](bool is_set, ompt_task_flag_t its_bit) { return is_set ? static_cast<int>(its_bit) : 0; };
  return flag(traits.background, ompt_task_target) | flag(!traits.background, ompt_task_explicit) |
         flag(traits.undeferred, ompt_task_undeferred) | flag(traits.untied, ompt_task_untied) |
         flag(traits.final, ompt_task_final) | flag(traits.mergeable, ompt_task_mergeable);
}

// Neither compiler tells `out` from `inout`.
ompt_dependence_type_t type_of(DependenceKind kind) {
  switch (kind) {
    case DependenceKind::kIn: return ompt_dependence_type_in;
    case DependenceKind::kInoutSet: return ompt_dependence_type_inoutset;
    case DependenceKind::kMutexInoutSet: return ompt_dependence_type_mutexinoutset;
    case DependenceKind::kAllMemory: return ompt_dependence_type_out_all_memory;
    default: return ompt_dependence_type_inout;
  }
}

template <typename Items, typename Describe>
void tell_of_dependences(TaskRecord& task, const Items& items, Describe describe) {
  if (items.empty() || !wants(ompt_callback_dependences)) return;
  SmallVector<ompt_dependence_t, 16> list;
  for (const auto& item : items) list.push_back(describe(item));
  call<ompt_callback_dependences_t>(ompt_callback_dependences, &task.data, list.data(), static_cast<int>(list.size()));
}

// It leaves the creator's enter frame set.
void tell_of_creation(TaskRecord& creator, TaskRecord& task, events::Dependences dependences, CodeAddress caller) {
  set_enter_frame(creator, caller.frame);
  task.code = code_of(caller, creator);
  call<ompt_callback_task_create_t>(ompt_callback_task_create, &creator.data, &creator.frame, &task.data, task.flags,
                                    dependences.empty() ? 0 : 1, task.code);
  tell_of_dependences(task, dependences, [](const events::Dependence& dependence) {
    return ompt_dependence_t{{.ptr = const_cast<void*>(dependence.address)}, type_of(dependence.kind)};
  });
}

void schedule(TaskRecord& prior, ompt_task_status_t status, TaskRecord* next) {
  call<ompt_callback_task_schedule_t>(ompt_callback_task_schedule, &prior.data, status,
                                      next != nullptr ? &next->data : nullptr);
}

void start(ThreadRecord& thread, TaskRecord& suspended, TaskRecord& task) {
  task.outer = task.resumes = &suspended;
  task.standing = suspended.standing;
  // A task that waits has set its enter frame already, and one whose code has returned has none.
  const bool is_in_its_code = suspended.frame.exit_frame.ptr != nullptr || (suspended.flags & ompt_task_initial) != 0;
  task.holds_outer_frame = is_in_its_code && suspended.frame.enter_frame.ptr == nullptr;
  if (task.holds_outer_frame) set_enter_frame(suspended, suspended.creation_frame);
  switch_to(thread, &task);
  schedule(suspended, suspended.is_yielding ? ompt_task_yield : ompt_task_switch, &task);
}

void finish(ThreadRecord& thread, TaskRecord& task, bool is_detached) {
  TaskRecord& resumed = *task.resumes;
  task.frame.exit_frame.ptr = nullptr;
  {
    const std::lock_guard lock(task.detach_mutex);
    task.has_finished = true;
    const ompt_task_status_t done = task.is_cancelled ? ompt_task_cancel : ompt_task_complete;
    schedule(task, is_detached && !task.is_fulfilled ? ompt_task_detach : done, &resumed);
  }
  switch_to(thread, &resumed);
  if (task.holds_outer_frame) set_enter_frame(resumed, nullptr);
}

void fulfil(TaskRecord& task) {
  const std::lock_guard lock(task.detach_mutex);
  task.is_fulfilled = true;
  schedule(task, task.has_finished ? ompt_task_late_fulfill : ompt_task_early_fulfill, nullptr);
}

}  // namespace

void HostListener::task_created(Subject& subject, events::Dependences dependences, CodeAddress caller) {
  TaskRecord* creator = this_task();
  if (creator == nullptr) return;
  auto& task = static_cast<core::Task&>(subject);
  TaskRecord& record = record_of(task);
  record.flags = flags_of(task.traits);
  record.creator_data = creator->data;
  record.memory = task.payload();
  record.memory_size = task.payload_size;
  creator->creation_frame = caller.frame;
  tell_of_creation(*creator, record, dependences, caller);
  set_enter_frame(*creator, nullptr);
}

void HostListener::task(TaskStep step, Subject& task) {
  auto* record = static_cast<TaskRecord*>(task.record);
  if (record == nullptr) return;
  if (step == TaskStep::kFreed) return record->free();
  if (step == TaskStep::kFulfilled) return fulfil(*record);
  TaskRecord* current = this_task();
  if (current == nullptr) return;
  if (step == TaskStep::kStarted) {
    start(*this_thread(), *current, *record);
    if (record->chunk.iterations == 0) return;
    call<ompt_callback_dispatch_t>(ompt_callback_dispatch, &record->standing.region->data, &record->data,
                                   ompt_dispatch_taskloop_chunk, ompt_data_t{.ptr = &record->chunk});
  } else if (step == TaskStep::kDiscarded) {
    record->is_cancelled = true;
    const bool by_region = core::Thread::current().member->team->needs(core::Team::kCancelled);
    call<ompt_callback_cancel_t>(
        ompt_callback_cancel, &record->data,
        ompt_cancel_discarded_task | (by_region ? ompt_cancel_parallel : ompt_cancel_taskgroup), nullptr);
  } else {
    finish(*this_thread(), *record, static_cast<core::Task&>(task).traits.detached);
  }
}

void HostListener::dependence_wait(Edge edge, Subject& waiter, events::Dependences dependences, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  TaskRecord& record = record_of(waiter);
  if (edge == Edge::kBegin) {
    record.flags = ompt_task_taskwait | ompt_task_undeferred | ompt_task_mergeable;
    tell_of_creation(*task, record, dependences, caller);
    task->state = ompt_state_wait_taskwait;
  } else {
    task->state.reset();
    schedule(record, ompt_taskwait_complete, nullptr);
    set_enter_frame(*task, nullptr);
    record.free();
  }
}

void HostListener::task_blocked(Subject& predecessor, Subject& successor) {
  if (predecessor.record == nullptr || successor.record == nullptr) return;
  call<ompt_callback_task_dependence_t>(ompt_callback_task_dependence, &record_of(predecessor).data,
                                        &record_of(successor).data);
}

void HostListener::taskloop_chunk(Subject& task, std::uint64_t first_iteration, std::uint64_t count) {
  record_of(task).chunk = {first_iteration, count};
}

void HostListener::doacross(bool is_source, std::span<const std::int64_t> iteration) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  tell_of_dependences(*task, iteration, [is_source](std::int64_t value) {
    return ompt_dependence_t{{.value = static_cast<std::uint64_t>(value)},
                             is_source ? ompt_dependence_type_source : ompt_dependence_type_sink};
  });
}

}  // namespace heddle::ompt
