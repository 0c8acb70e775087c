#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/task/scope.hpp"

namespace heddle::core {

class Thread;

/// A variable that tasks reduce into, with a copy for each member of the team.
struct TaskReduction {
  /// Where the result goes. Tasks name the variable by this, by `original`, or by any of the copies.
  void* target;
  /// What an initialiser sees as `omp_orig`.
  void* original;
  std::size_t size;

  // Either the compiler's code does all the work, and says where the copies are...
  std::byte* copies = nullptr;
  std::size_t stride = 0;
  // ...or it leaves the work to the runtime. `initialize` and `destroy` may be null.
  void (*combine)(void* into, void* from) = nullptr;
  void (*initialize)(void* copy, void* original) = nullptr;
  void (*destroy)(void* copy) = nullptr;
};

struct TaskReductions {
  std::vector<TaskReduction> variables;
  std::uint32_t team_size;
};

/// Before any task of the scope is made.
void add_task_reduction(Thread& thread, Scope& scope, TaskReduction variable);

struct OwnCopy {
  void* address;
  /// The same place in the original variable.
  void* original;
};

/// This thread's copy of the variable that `address` names, in `scope` or one round it.
OwnCopy find_task_reduction(const Thread& thread, const Scope& scope, const void* address);

/// When all the scope's tasks are complete.
void finish_task_reductions(Scope& scope);

}  // namespace heddle::core
