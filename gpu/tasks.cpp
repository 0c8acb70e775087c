// A task runs at once on the thread that creates it. That meets every dependence, and leaves nothing to wait for,
// unless a task is detached: see open_tasks.cpp.
#include "debug.hpp"
#include "memory.hpp"
#include "task.hpp"

namespace heddle::gpu {
namespace {

Task* new_task(size_t bytes, int32_t flags) {
  const bool may_stay_open =
      open_task_book() != nullptr && ((flags & TaskHeader::kDetachable) != 0 || has_open_tasks());
  void* block = may_stay_open ? allocate(bytes, Purpose::kTask) : push(bytes, Purpose::kTask);
  auto* header = static_cast<TaskHeader*>(block);
  header->bytes = bytes;
  header->flags = flags;
  header->running = header->resumes = false;
  auto* task = reinterpret_cast<Task*>(header + 1);
  header->open = may_stay_open ? open_task(task) : nullptr;
  return task;
}

bool stays_open(Task* task) { return task_book() != nullptr && header_of(task).open != nullptr; }

void begin(Task* task) {
  TaskHeader& header = header_of(task);
  header.running = true;
  header.creator = {};
  if (TaskBook* book = task_book()) {
    header.interrupted = book->here.task;
    book->here.task = ++book->clock;
  }
  context().in_explicit_task = true;
  if ((header.flags & TaskHeader::kFinal) != 0) context().in_final_task = true;
  trace(TraceCategory::kTasks, "task {x} begins", task);
}

void finish(Task* task) {
  TaskHeader& header = header_of(task);
  while (header.resumes) {
    header.resumes = false;
    task->entry(0, task);
  }
  trace(TraceCategory::kTasks, "task {x} ends", task);
  if (TaskBook* book = task_book()) book->here.task = header.interrupted;
  header.creator.restore();
}

int32_t submit(Task* task, Dependences dependences = {}) {
  TaskHeader& header = header_of(task);
  if (header.running) {
    header.resumes = true;
  } else if (stays_open(task)) {
    submit_open_task(*header.open, dependences);
  } else {
    run_task(task);
    discard_task(task);
  }
  return 0;
}

void begin_taskgroup() {
  TaskBook* book = open_task_book();
  if (book == nullptr) return;
  auto* group = static_cast<Taskgroup*>(allocate(sizeof(Taskgroup), Purpose::kTask));
  *group = {.outer = book->here.group, .cancelled = false};
  book->here.group = group;
}

void end_taskgroup() {
  TaskBook* book = task_book();
  if (book == nullptr) return;
  wait_for_tasks(Awaited::kGroup);
  Taskgroup* group = book->here.group;
  book->here.group = group->outer;
  release(group, sizeof(Taskgroup), Purpose::kTask);
}

/// The same member in a copy of a task.
template <typename T>
T* moved(T* member, const Task* from, Task* to) {
  return reinterpret_cast<T*>(reinterpret_cast<char*>(to) +
                              (reinterpret_cast<const char*>(member) - reinterpret_cast<const char*>(from)));
}

struct Taskloop {
  enum Clause : int32_t { kNone, kGrainsize, kNumTasks };
  using Duplicate = void (*)(Task* copy, Task* pattern, int32_t has_last);

  Task* pattern;
  uint64_t* lower;  ///< Inside `pattern`, as is `upper`, which is inclusive.
  uint64_t* upper;
  int64_t step;
  Duplicate duplicate;

  uint64_t iterations() const {
    const auto span = static_cast<int64_t>(step > 0 ? *upper - *lower : *lower - *upper);
    return span < 0 ? 0 : span / (step > 0 ? step : -step) + 1;
  }

  void run_part(uint64_t first, uint64_t count, bool has_last) const {
    const TaskHeader& header = header_of(pattern);
    Task* copy = new_task(header.bytes, header.flags);
    __builtin_memcpy(copy, pattern, header.bytes - sizeof(TaskHeader));
    *moved(lower, pattern, copy) = *lower + first * step;
    *moved(upper, pattern, copy) = *lower + (first + count - 1) * step;
    if (duplicate != nullptr) duplicate(copy, pattern, has_last);
    submit(copy);
  }

  void run(Clause clause, uint64_t value, bool strict) const {
    const uint64_t total = iterations();
    value = max<uint64_t>(value, 1);
    const bool exact = clause == kGrainsize && strict;
    uint64_t tasks = clause == kNumTasks ? value : 1;
    if (clause == kGrainsize) tasks = exact ? pieces(total, value) : max<uint64_t>(total / value, 1);
    tasks = min(tasks, total);
    trace(TraceCategory::kTasks, "taskloop: {u} iterations in {u} tasks", total, tasks);
    for (uint64_t first = 0; first < total; --tasks) {
      const uint64_t count = exact ? min(value, total - first) : pieces(total - first, tasks);
      run_part(first, count, tasks == 1);
      first += count;
    }
    discard_task(pattern);
  }
};

}  // namespace

void run_task(Task* task) {
  if (tasks_are_cancelled()) return;
  header_of(task).resumes = true;
  begin(task);
  finish(task);
}

void discard_task(Task* task) {
  TaskHeader& header = header_of(task);
  if ((header.flags & TaskHeader::kHasDestructor) != 0) task->destroy(0, task);
  if (stays_open(task)) forget_open_task(*header.open);
  pop(&header, header.bytes, Purpose::kTask);
}

HEDDLE_ENTRY Task* __kmpc_omp_task_alloc(Location*, int32_t, int32_t flags, size_t task_bytes, size_t shared_bytes,
                                         Task::Entry entry) {
  trace_call();
  task_bytes = __builtin_align_up(task_bytes, sizeof(void*));
  Task* task = new_task(sizeof(TaskHeader) + task_bytes + shared_bytes, flags);
  task->shareds = reinterpret_cast<char*>(task) + task_bytes;
  task->entry = entry;
  task->part = 0;
  return task;
}

HEDDLE_ENTRY int32_t __kmpc_omp_task(Location*, int32_t, Task* task) {
  trace_call();
  return submit(task);
}

HEDDLE_ENTRY int32_t __kmpc_omp_task_with_deps(Location*, int32_t, Task* task, int32_t count,
                                               const Dependence* dependences, int32_t, void*) {
  trace_call();
  return submit(task, {dependences, count});
}

HEDDLE_ENTRY void __kmpc_omp_task_begin_if0(Location*, int32_t, Task* task) {
  trace_call();
  begin(task);
}

HEDDLE_ENTRY void __kmpc_omp_task_complete_if0(Location*, int32_t, Task* task) {
  trace_call();
  finish(task);
  stays_open(task) ? note_task_ran(*header_of(task).open) : discard_task(task);
}

HEDDLE_ENTRY void __kmpc_taskloop(Location*, int32_t, Task* pattern, int32_t, uint64_t* lower, uint64_t* upper,
                                  int64_t step, int32_t, Taskloop::Clause clause, uint64_t value,
                                  Taskloop::Duplicate duplicate) {
  trace_call();
  Taskloop{pattern, lower, upper, step, duplicate}.run(clause, value, false);
}

HEDDLE_ENTRY void __kmpc_taskloop_5(Location*, int32_t, Task* pattern, int32_t, uint64_t* lower, uint64_t* upper,
                                    int64_t step, int32_t, Taskloop::Clause clause, uint64_t value, int32_t strict,
                                    Taskloop::Duplicate duplicate) {
  trace_call();
  Taskloop{pattern, lower, upper, step, duplicate}.run(clause, value, strict != 0);
}

HEDDLE_ENTRY int32_t __kmpc_omp_taskwait(Location*, int32_t) {
  trace_call();
  wait_for_tasks(Awaited::kChildren);
  return 0;
}

HEDDLE_ENTRY int32_t __kmpc_omp_taskyield(Location*, int32_t, int32_t) {
  trace_call();
  wait_for_tasks(Awaited::kNone);
  return 0;
}

HEDDLE_ENTRY void __kmpc_omp_wait_deps(Location*, int32_t, int32_t count, const Dependence* dependences, int32_t,
                                       void*) {
  trace_call();
  wait_for_tasks(Awaited::kPredecessors, {dependences, count});
}

HEDDLE_ENTRY void __kmpc_omp_taskwait_deps_51(Location*, int32_t, int32_t count, const Dependence* dependences, int32_t,
                                              void*, int32_t) {
  trace_call();
  wait_for_tasks(Awaited::kPredecessors, {dependences, count});
}

HEDDLE_ENTRY void __kmpc_taskgroup(Location*, int32_t) {
  trace_call();
  begin_taskgroup();
}

HEDDLE_ENTRY void __kmpc_end_taskgroup(Location*, int32_t) {
  trace_call();
  end_taskgroup();
}

HEDDLE_ENTRY int32_t __kmpc_omp_reg_task_with_affinity(Location*, int32_t, Task*, int32_t, void*) { return 0; }

// The tasks of a reduction run one after another on the thread that owns the variable, so they use it directly.
HEDDLE_ENTRY void* __kmpc_taskred_init(int32_t, int32_t, void*) { return nullptr; }
HEDDLE_ENTRY void* __kmpc_taskred_modifier_init(Location*, int32_t, int32_t, int32_t, void*) { return nullptr; }
HEDDLE_ENTRY void __kmpc_task_reduction_modifier_fini(Location*, int32_t, int32_t) {}
HEDDLE_ENTRY void* __kmpc_task_reduction_get_th_data(int32_t, void*, void* variable) { return variable; }

}  // namespace heddle::gpu
