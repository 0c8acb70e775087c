// The callbacks for threads, regions, implicit tasks and worksharing.

#include <array>
#include <cstddef>
#include <utility>

#include "ompt/callbacks.hpp"
#include "ompt/host_listener.hpp"
#include "ompt/records.hpp"
#include "ompt/threads.hpp"

namespace heddle::ompt {
namespace {

using events::RegionKind;
using events::Work;

/// A team keeps its record from one region to the next. All but the tool's data is written only when it changes, and
/// lies apart from that, so it stays in the workers' caches.
struct alignas(kFalseSharingRange) SharedRegion {
  std::array<std::byte, kFalseSharingRange - offsetof(RegionRecord, data)> unused;
  RegionRecord record;
};

RegionRecord& record_of(const events::Subject& region) { return static_cast<SharedRegion*>(region.record)->record; }

int flags_of(RegionKind kind) {
  const unsigned invoker =
      kind == RegionKind::kParallelCalledByProgram ? ompt_parallel_invoker_program : ompt_parallel_invoker_runtime;
  return static_cast<int>(invoker | (kind == RegionKind::kLeague ? ompt_parallel_league : ompt_parallel_team));
}

ompt_work_t type_of(Work kind) {
  switch (kind) {
    case Work::kStaticLoop: return ompt_work_loop_static;
    case Work::kDynamicLoop: return ompt_work_loop_dynamic;
    case Work::kGuidedLoop: return ompt_work_loop_guided;
    case Work::kDistribute: return ompt_work_distribute;
    case Work::kSections: return ompt_work_sections;
    case Work::kSingleExecutor: return ompt_work_single_executor;
    case Work::kSingleOther: return ompt_work_single_other;
    case Work::kScope: return ompt_work_scope;
    default: return ompt_work_taskloop;
  }
}

// The task's first frame will be where the entry point's is now.
void begin_at(TaskRecord& task, CodeAddress caller) {
  task.frame.exit_frame_flags = ompt_frame_application | ompt_frame_cfa;
  task.frame.exit_frame.ptr = const_cast<void*>(caller.frame);
}

TaskRecord& make_implicit_task(const core::Member& member) {
  TaskRecord& task = TaskRecord::make();
  const core::Region& region = member.team->region;
  const core::ContentionGroup& group = *region.group;
  task.flags = region.level > 0 ? ompt_task_implicit : ompt_task_initial;
  if (region.level > 0) {
    task.standing = {&record_of(*member.team), member.team_size(), member.index, true};
  } else if (group.league != nullptr) {
    task.standing = {&record_of(*group.league), group.team_count, group.team_number};
  } else {
    task.standing.region = &task.own_region;
  }
  __builtin_prefetch(&task.standing.region->data);
  task.code = task.standing.region->caller.pointer;
  task.resumes = this_task();
  if (task.code == nullptr && task.resumes != nullptr) task.code = task.resumes->code;
  task.outer = task.is_alone() ? task.resumes : task.standing.region->encountering;
  if ((task.standing.region->flags & ompt_parallel_invoker_program) != 0 && member.index == 0) {
    begin_at(task, task.standing.region->caller);
  }
  return task;
}

}  // namespace

void HostListener::thread(Edge edge, events::ThreadKind kind) {
  core::Thread& thread = core::Thread::current();
  edge == Edge::kBegin ? begin_thread(thread, kind) : end_thread(thread);
}

void HostListener::region_began(Subject& region, RegionKind kind, std::uint32_t requested_size, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (region.record == nullptr) region.record = new SharedRegion;
  RegionRecord& record = record_of(region);
  const int flags = flags_of(kind);
  if (task != nullptr) caller.pointer = code_of(caller, *task);
  if (record.encountering != task || record.flags != flags || record.caller.pointer != caller.pointer ||
      record.caller.frame != caller.frame) {
    record = {task, flags, caller};
  }
  record.data = {};
  if (task == nullptr) return;
  set_enter_frame(*task, caller.frame);
  call<ompt_callback_parallel_begin_t>(ompt_callback_parallel_begin, &task->data, &task->frame, &record.data,
                                       requested_size, flags, caller.pointer);
}

void HostListener::region_ended(Subject& region) {
  RegionRecord& record = record_of(region);
  if (TaskRecord* task = record.encountering) {
    call<ompt_callback_parallel_end_t>(ompt_callback_parallel_end, &record.data, &task->data, record.flags,
                                       record.caller.pointer);
    set_enter_frame(*task, nullptr);
  }
  if ((record.flags & ompt_parallel_league) != 0)
    delete static_cast<SharedRegion*>(std::exchange(region.record, nullptr));
}

void HostListener::implicit_task(Edge edge) {
  ThreadRecord* thread = this_thread();
  if (thread == nullptr) return;
  if (edge == Edge::kBegin) {
    TaskRecord& task = make_implicit_task(*core::Thread::current().member);
    switch_to(*thread, &task);
    const Standing& standing = task.standing;
    call<ompt_callback_implicit_task_t>(ompt_callback_implicit_task, ompt_scope_begin, &standing.region->data,
                                        &task.data, standing.team_size, task.reported_index(), task.flags);
  } else if (TaskRecord* task = this_task()) {
    // Finalisation may have told of this end already, and may still be reading the record.
    if (thread->has_ended.load(std::memory_order_relaxed)) return;
    end_implicit_task(*task);
    switch_to(*thread, task->resumes);
    task->free();
  }
}

void HostListener::call_program(os::AnyFunction function, std::span<void* const> arguments) {
  TaskRecord* task = this_task();
  if (task == nullptr) return os::call(function, arguments);
  if (const void* code = reinterpret_cast<const void*>(function); !os::is_own_code(code)) task->code = code;
  task->frame.exit_frame_flags = kRuntimeFrame;
  os::call(function, arguments, task->frame.exit_frame.ptr);
  task->frame.exit_frame.ptr = nullptr;
}

void HostListener::called_by_program(CodeAddress caller) {
  if (TaskRecord* task = this_task()) begin_at(*task, caller);
}

void HostListener::work(Edge edge, Work kind, std::uint64_t count, CodeAddress caller) {
  TaskRecord* task = this_task();
  if (task == nullptr) return;
  ompt_data_t* region = &task->standing.region->data;
  if (kind == Work::kMasked) {
    return call<ompt_callback_masked_t>(ompt_callback_masked, endpoint_of(edge), region, &task->data,
                                        code_of(caller, *task));
  }
  if (kind != Work::kTaskloop) {
    // Worksharing constructs do not nest, so one that is still open, as GCC leaves `single`, is over by now.
    end_work(*task, edge == Edge::kEnd ? code_of(caller, *task) : nullptr);
    if (edge == Edge::kEnd) return;
    task->work = {type_of(kind), count, code_of(caller, *task)};
  }
  call<ompt_callback_work_t>(ompt_callback_work, type_of(kind), endpoint_of(edge), region, &task->data, count,
                             code_of(caller, *task));
}

void HostListener::chunk(std::uint64_t first_iteration, std::uint64_t count) {
  TaskRecord* task = this_task();
  if (task == nullptr || !task->work) return;
  ompt_dispatch_chunk_t iterations{first_iteration, count};
  ompt_data_t instance{.ptr = &iterations};
  ompt_dispatch_t kind =
      task->work->kind == ompt_work_distribute ? ompt_dispatch_distribute_chunk : ompt_dispatch_ws_loop_chunk;
  if (task->work->kind == ompt_work_sections) {
    kind = ompt_dispatch_section;
    instance.ptr = const_cast<void*>(task->work->code);
  }
  call<ompt_callback_dispatch_t>(ompt_callback_dispatch, &task->standing.region->data, &task->data, kind, instance);
}

}  // namespace heddle::ompt
