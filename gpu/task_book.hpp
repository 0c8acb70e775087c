#pragma once

#include "cancellation.hpp"
#include "memory.hpp"

namespace heddle::gpu {

struct Task;
struct OpenTask;

/// One item of a `depend` clause, as the compilers describe it.
struct Dependence {
  static constexpr uint8_t kIn = 1;
  static constexpr uint8_t kInOutSet = 8;
  static constexpr uint8_t kAllMemory = 128;

  uintptr_t address;
  size_t bytes;
  uint8_t kind;
};

struct Dependences {
  const Dependence* items = nullptr;
  int32_t count = 0;
};

struct Taskgroup {
  Taskgroup* outer;
  bool cancelled;
};

/// The task and the taskgroup that code runs in.
struct Lineage {
  uint64_t task;  ///< The book's clock when it began. Zero for the implicit task.
  Taskgroup* group;
};

/// What an implicit task remembers about its descendants, in a program that detaches tasks or cancels taskgroups.
/// Others have no use for it, as each task is then over before its construct is.
/// Invariant: tasks never change threads, so no other thread touches a book or what it lists, events aside.
struct TaskBook {
  Lineage here;
  uint64_t clock;
  OpenTask* open;  ///< The tasks that are not complete, oldest first.
};

/// Null if the program needs none, or the implicit task has yet to.
inline TaskBook* task_book() { return Feature<TaskBook>::in_program() ? own<TaskBook*>() : nullptr; }

inline void set_task_book(TaskBook* book) {
  if (Feature<TaskBook>::in_program()) own<TaskBook*>() = book;
}

/// For a task or a taskgroup that is about to begin. Null if the program needs none.
inline TaskBook* open_task_book() {
  if (Feature<TaskBook>::in_program() && task_book() == nullptr) {
    set_task_book(static_cast<TaskBook*>(allocate(sizeof(TaskBook), Purpose::kTask)));
    *task_book() = {};
  }
  return task_book();
}

inline bool has_open_tasks() { return task_book() != nullptr && task_book()->open != nullptr; }

inline bool tasks_are_cancelled() {
  if (!can_cancel()) return false;
  const TaskBook* book = task_book();
  for (const Taskgroup* group = book != nullptr ? book->here.group : nullptr; group != nullptr; group = group->outer) {
    if (group->cancelled) return true;
  }
  return region_is_cancelled();
}

OpenTask* open_task(Task* task);
void forget_open_task(OpenTask& task);
/// Runs an open task when its dependences allow, and completes it when its event does.
void submit_open_task(OpenTask& task, Dependences dependences);
/// The same for one whose code the program has just run itself.
void note_task_ran(OpenTask& task);

enum class Awaited { kNone, kChildren, kPredecessors, kGroup, kAll };

/// Runs and completes what open tasks it can, until none of the awaited ones is left.
void serve_open_tasks(Awaited awaited, Dependences dependences);

inline void wait_for_tasks(Awaited awaited, Dependences dependences = {}) {
  if (has_open_tasks()) serve_open_tasks(awaited, dependences);
}

/// As an implicit task ends.
inline void close_task_book() {
  if (task_book() == nullptr) return;
  wait_for_tasks(Awaited::kAll);
  release(task_book(), sizeof(TaskBook), Purpose::kTask);
  set_task_book(nullptr);
}

}  // namespace heddle::gpu
