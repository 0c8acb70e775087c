#pragma once

#include "task_book.hpp"

namespace heddle::gpu {

/// The start of the compilers' `kmp_task_t`. The task's private variables follow.
struct Task {
  using Entry = int32_t (*)(int32_t thread, Task* task);

  void* shareds;
  Entry entry;
  int32_t part;
  int32_t (*destroy)(int32_t thread, Task* task);
};

/// Precedes a task in its block, which ends with the pointers to its shared variables.
struct alignas(16) TaskHeader {
  static constexpr int32_t kFinal = 2;
  static constexpr int32_t kHasDestructor = 8;
  static constexpr int32_t kDetachable = 64;

  size_t bytes;
  int32_t flags;
  bool running;
  bool resumes;  ///< An untied task submits itself again to have its next part run.
  SavedState creator;
  uint64_t interrupted;  ///< As `Lineage::task`.
  OpenTask* open;        ///< Null unless it may outlive its construct.
};

inline TaskHeader& header_of(Task* task) { return reinterpret_cast<TaskHeader*>(task)[-1]; }

/// Runs all of the task's code, unless it is cancelled first.
void run_task(Task* task);
/// Destroys its variables, and frees it.
void discard_task(Task* task);

}  // namespace heddle::gpu
