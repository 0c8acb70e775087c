// Tasks that outlive their constructs: a detached one until its event is fulfilled, and those that depend on it.
#include "debug.hpp"
#include "memory.hpp"
#include "task.hpp"

namespace heddle::gpu {

struct OpenTask {
  Task* task;
  OpenTask* next;
  Lineage creator;
  uint64_t created;  ///< By the book's clock.
  Dependences dependences;
  enum : uint32_t { kWaiting, kRunning, kRan } state;
  uint32_t awaits_event;
};

namespace {

bool conflict(const Dependence& first, const Dependence& second) {
  if (((first.kind | second.kind) & Dependence::kAllMemory) != 0) return true;
  const bool share =
      first.kind == second.kind && (first.kind == Dependence::kIn || first.kind == Dependence::kInOutSet);
  return first.address == second.address && !share;
}

/// Whether `earlier` holds back a child of `parent` that has `dependences`.
bool precedes(const OpenTask& earlier, uint64_t parent, Dependences dependences) {
  if (earlier.creator.task != parent) return false;
  for (int32_t i = 0; i < earlier.dependences.count; ++i) {
    for (int32_t j = 0; j < dependences.count; ++j) {
      if (conflict(earlier.dependences.items[i], dependences.items[j])) return true;
    }
  }
  return false;
}

bool can_start(const TaskBook& book, const OpenTask& task) {
  // A task may be interrupted only by its descendants, and those are all that was created since it began.
  if (task.state != OpenTask::kWaiting || task.created < book.here.task) return false;
  for (const OpenTask* earlier = book.open; earlier != &task; earlier = earlier->next) {
    if (precedes(*earlier, task.creator.task, task.dependences)) return false;
  }
  return true;
}

void start(TaskBook& book, OpenTask& task) {
  const Lineage interrupted = book.here;
  book.here = task.creator;
  task.state = OpenTask::kRunning;
  run_task(task.task);
  task.state = OpenTask::kRan;
  book.here = interrupted;
}

/// Starts or completes one task, which may change the list. False if there is nothing to do yet.
bool advance(TaskBook& book) {
  for (OpenTask** link = &book.open; *link != nullptr; link = &(*link)->next) {
    OpenTask& task = **link;
    if (task.state == OpenTask::kRan && hardware::load(task.awaits_event) == 0) {
      *link = task.next;
      hardware::fence<hardware::kDevice>();  // Pairs with `publish` in `omp_fulfill_event`.
      discard_task(task.task);
      return true;
    }
    if (can_start(book, task)) {
      start(book, task);
      return true;
    }
  }
  return false;
}

bool any_is_left(const TaskBook& book, Awaited awaited, Dependences dependences) {
  for (const OpenTask* task = book.open; task != nullptr; task = task->next) {
    if (awaited == Awaited::kAll || (awaited == Awaited::kChildren && task->creator.task == book.here.task) ||
        (awaited == Awaited::kGroup && task->creator.group == book.here.group) ||
        (awaited == Awaited::kPredecessors && precedes(*task, book.here.task, dependences))) {
      return true;
    }
  }
  return false;
}

}  // namespace

OpenTask* open_task(Task* task) {
  auto* open = static_cast<OpenTask*>(allocate(sizeof(OpenTask), Purpose::kTask));
  *open = {};
  open->task = task;
  return open;
}

void forget_open_task(OpenTask& task) {
  if (task.dependences.count != 0) {
    release(const_cast<Dependence*>(task.dependences.items), task.dependences.count * sizeof(Dependence),
            Purpose::kTask);
  }
  release(&task, sizeof task, Purpose::kTask);
}

void submit_open_task(OpenTask& task, Dependences dependences) {
  TaskBook& book = *task_book();
  task.creator = book.here;
  task.created = ++book.clock;
  if (dependences.count != 0) {
    const size_t bytes = dependences.count * sizeof(Dependence);
    void* copy = __builtin_memcpy(allocate(bytes, Purpose::kTask), dependences.items, bytes);
    task.dependences = {static_cast<Dependence*>(copy), dependences.count};
  }
  OpenTask** link = &book.open;
  while (*link != nullptr) link = &(*link)->next;
  *link = &task;
  serve_open_tasks(Awaited::kNone, {});
}

void note_task_ran(OpenTask& task) {
  task.state = OpenTask::kRan;
  submit_open_task(task, {});
}

[[gnu::noinline]] void serve_open_tasks(Awaited awaited, Dependences dependences) {
  TaskBook& book = *task_book();
  for (;;) {
    if (advance(book)) continue;
    if (!any_is_left(book, awaited, dependences)) return;
    hardware::pause();
  }
}

HEDDLE_ENTRY uint32_t* __kmpc_task_allow_completion_event(Location*, int32_t, Task* task) {
  trace_call();
  Feature<TaskBook>::use();
  OpenTask* open = header_of(task).open;
  open->awaits_event = 1;
  return &open->awaits_event;
}

HEDDLE_ENTRY void omp_fulfill_event(uint32_t* event) {
  trace(TraceCategory::kTasks, "fulfills the event {x}", event);
  hardware::publish<hardware::kDevice>(*event, 0U);
}

}  // namespace heddle::gpu
