// Clang's calls for task reductions. It leaves making and combining the copies to the runtime.

#include "core/reduce/task_reduction.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "core/task/wait.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::Scope;
using core::Thread;
using kmpc::Location;
using kmpc::ThreadId;

namespace {

struct Operations {
  std::size_t size;
  void (*initialize)(void* copy, void* original);
  void (*destroy)(void* copy);
  void (*combine)(void* into, void* from);
  std::uint32_t flags;
};

/// `kmp_taskred_input_t`.
struct Input {
  void* target;
  void* original;
  Operations operations;
};

/// `kmp_task_red_input_t`, from before `omp_orig`.
struct InputWithoutOriginal {
  void* target;
  static constexpr void* original = nullptr;
  Operations operations;
};

template <typename Item>
Scope* add_to_taskgroup(int count, const Item* inputs) {
  Thread& thread = Thread::current();
  for (const Item& input : std::span(inputs, count)) {
    const Operations& operations = input.operations;
    core::add_task_reduction(thread, *thread.task->scope,
                             {.target = input.target,
                              .original = input.original != nullptr ? input.original : input.target,
                              .size = operations.size,
                              .combine = operations.combine,
                              .initialize = operations.initialize,
                              .destroy = operations.destroy});
  }
  return thread.task->scope;
}

// For `reduction(task, ...)`. Each thread's tasks reduce into that thread's own copy, in a group of its own.
template <typename Item>
Scope* add_to_new_group(int count, const Item* inputs, CodeAddress caller) {
  core::begin_taskgroup(Thread::current(), core::ScopeOrigin::kRuntime, caller);
  return add_to_taskgroup(count, inputs);
}

}  // namespace

HEDDLE_EXPORT Scope* __kmpc_taskred_init(ThreadId, int count, const Input* inputs) {
  return add_to_taskgroup(count, inputs);
}

HEDDLE_EXPORT Scope* __kmpc_task_reduction_init(ThreadId, int count, const InputWithoutOriginal* inputs) {
  return add_to_taskgroup(count, inputs);
}

HEDDLE_EXPORT Scope* __kmpc_taskred_modifier_init(const Location*, ThreadId, int /*is_workshare*/, int count,
                                                  const Input* inputs) {
  return add_to_new_group(count, inputs, HEDDLE_CALLER);
}

HEDDLE_EXPORT Scope* __kmpc_task_reduction_modifier_init(const Location*, ThreadId, int /*is_workshare*/, int count,
                                                         const InputWithoutOriginal* inputs) {
  return add_to_new_group(count, inputs, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_task_reduction_modifier_fini(const Location*, ThreadId, int /*is_workshare*/) {
  core::end_taskgroup(Thread::current(), HEDDLE_CALLER);
}

HEDDLE_EXPORT void* __kmpc_task_reduction_get_th_data(ThreadId, const Scope* group, const void* variable) {
  const Thread& thread = Thread::current();
  return core::find_task_reduction(thread, group != nullptr ? *group : *thread.task->scope, variable).address;
}
