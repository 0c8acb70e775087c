// GCC's calls for tasks and taskloops, and for waiting for them.

#include "abi/gomp/task.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "abi/gomp/parallel.hpp"
#include "abi/gomp/task_reduction.hpp"
#include "base/compiler.hpp"
#include "core/task/spawn.hpp"
#include "core/task/taskloop.hpp"
#include "core/task/wait.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::DependenceKind;
using core::Task;
using core::Thread;
using gomp::Body;

namespace {

using Copy = void (*)(void* payload, const void* data);

enum TaskFlag : unsigned {
  kUntied = 1 << 0,
  kFinal = 1 << 1,
  kMergeable = 1 << 2,
  kHasDependences = 1 << 3,
  kHasPriority = 1 << 4,
  kRising = 1 << 8,
  kGrainsize = 1 << 9,
  kMayDefer = 1 << 10,
  kNoGroup = 1 << 11,
  kHasReductions = 1 << 12,
  kDetached = 1 << 13,
  kStrict = 1 << 14,
};

/// `omp_depend_t`.
struct DependObject {
  const void* address;
  std::uintptr_t kind;
};

// The task's body destroys what a copy function constructs.
HEDDLE_INLINE core::TaskTraits traits_of(unsigned flags, bool may_defer, Copy copy) {
  return {.final = (flags & kFinal) != 0,
          .untied = (flags & kUntied) != 0,
          .mergeable = (flags & kMergeable) != 0,
          .must_be_entered = copy != nullptr,
          .undeferred = !may_defer};
}

HEDDLE_INLINE void copy_data(void* payload, const void* data, std::size_t size, Copy copy) {
  constexpr std::size_t kHalf = 16;
  if (copy != nullptr) {
    copy(payload, data);
  } else if (size >= kHalf && size <= 2 * kHalf) {
    // The usual sizes, in two overlapping moves and with no call.
    std::memcpy(payload, data, kHalf);
    std::memcpy(static_cast<std::byte*>(payload) + size - kHalf, static_cast<const std::byte*>(data) + size - kHalf,
                kHalf);
  } else if (size != 0) {
    std::memcpy(payload, data, size);
  }
}

// A null address that is written to is `omp_all_memory`.
core::Dependence output_to(const void* address) {
  return {address, address != nullptr ? DependenceKind::kOut : DependenceKind::kAllMemory};
}

core::Dependence dependence_in(const DependObject& object) {
  constexpr std::uintptr_t kIn = 1, kMutexInoutSet = 4, kInoutSet = 5;
  switch (object.kind) {
    case kIn: return {object.address, DependenceKind::kIn};
    case kMutexInoutSet: return {object.address, DependenceKind::kMutexInoutSet};
    case kInoutSet: return {object.address, DependenceKind::kInoutSet};
    default: return output_to(object.address);
  }
}

/// How a taskloop's data begins.
struct TaskloopData {
  std::uint64_t first;
  std::uint64_t end;
  /// Only if the loop has the clause.
  gomp::Reductions* reductions;
};

void fill_loop_task(void* payload, const core::TaskPattern& pattern, std::uint64_t first, std::uint64_t end,
                    std::uint64_t /*step*/, bool /*is_last*/) {
  copy_data(payload, pattern.data, pattern.size, reinterpret_cast<Copy>(pattern.copy));
  static_cast<TaskloopData*>(payload)->first = first;
  static_cast<TaskloopData*>(payload)->end = end;
}

void run_taskloop(Body body, void* data, Copy copy, std::size_t size, std::size_t alignment, unsigned flags,
                  std::uint64_t grain, int priority, const core::Iterations& iterations, CodeAddress caller) {
  using Kind = core::TaskloopGrain::Kind;
  Thread& thread = Thread::current();
  const bool has_group = (flags & kNoGroup) == 0;
  if (has_group) core::begin_taskgroup(thread, core::ScopeOrigin::kProgram, caller);
  if (has_group && (flags & kHasReductions) != 0)
    gomp::register_reductions(thread, *static_cast<TaskloopData*>(data)->reductions);
  const core::TaskPattern pattern{
      body,      traits_of(flags, (flags & kMayDefer) != 0, copy), priority,      data, size,
      alignment, reinterpret_cast<os::AnyFunction>(copy),          fill_loop_task};
  const Kind kind = (flags & kGrainsize) != 0 ? Kind::kGrainsize : grain != 0 ? Kind::kTaskCount : Kind::kDefault;
  core::spawn_taskloop(thread, pattern, iterations, {kind, (flags & kStrict) != 0, grain}, caller);
  if (has_group) core::end_taskgroup(thread, caller);
}

}  // namespace

// The older form is: count, outputs, then the addresses with the inputs last. The newer is: zero, count, outputs,
// mutexinoutsets, inputs, then the addresses in that order, and last pointers to depend objects.
abi::DependenceList gomp::dependences_of(void* const* list) {
  const auto number = [list](int index) { return list != nullptr ? reinterpret_cast<std::size_t>(list[index]) : 0; };
  const bool is_older = number(0) != 0;
  const std::size_t count = number(is_older ? 0 : 1);
  return {count, [&](std::size_t index) -> core::Dependence {
            if (is_older)
              return index < number(1) ? output_to(list[2 + index])
                                       : core::Dependence{list[2 + index], DependenceKind::kIn};
            const void* item = list[5 + index];
            if (index < number(2)) return output_to(item);
            if (index < number(2) + number(3)) return {item, DependenceKind::kMutexInoutSet};
            if (index < number(2) + number(3) + number(4)) return {item, DependenceKind::kIn};
            return dependence_in(*static_cast<const DependObject*>(item));
          }};
}

// Older compilers pass fewer arguments, so each of the last three counts only if its flag is set.
HEDDLE_EXPORT void GOMP_task(Body body, void* data, Copy copy, long size, long alignment, bool may_defer,
                             unsigned flags, void** dependences, int priority, void** event) {
  Thread& thread = Thread::current();
  const core::TaskTraits traits = traits_of(flags, may_defer, copy);
  // A tool may ask for the task's memory, which must then be its payload.
  const bool is_plain = (flags & (kHasDependences | kDetached)) == 0 && copy == nullptr && !events::attached();
  priority = __builtin_expect((flags & kHasPriority) != 0, 0) ? core::allowed_priority(priority) : 0;
  if (is_plain && (!may_defer || core::prefers_at_once(thread, priority))) {
    // The data is a temporary of the creator's, so the task can have it as it is.
    Task task;
    task.traits = traits;
    return core::run_at_once(thread, task, body, data, HEDDLE_CALLER);
  }
  if (core::is_discarded(thread) && (flags & kDetached) == 0) [[unlikely]]
    return;

  Task& task = core::allocate_task(thread, body, traits, size, alignment);
  if ((flags & kDetached) != 0) [[unlikely]] {
    // The task's own copy of the event is the first of its data.
    *event = core::detach(task);
    if (data != nullptr) *static_cast<void**>(data) = *event;
  }
  copy_data(task.payload(), data, size, copy);
  task.priority = priority;
  if (is_plain) return core::defer(thread, task, {}, HEDDLE_CALLER);
  core::submit(thread, task, gomp::dependences_of((flags & kHasDependences) != 0 ? dependences : nullptr),
               HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_taskloop(Body body, void* data, Copy copy, long size, long alignment, unsigned flags,
                                 unsigned long grain, int priority, long first, long end, long step) {
  run_taskloop(body, data, copy, size, alignment, flags, grain, priority,
               core::Iterations::half_open(first, end, step, step > 0), HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_taskloop_ull(Body body, void* data, Copy copy, long size, long alignment, unsigned flags,
                                     unsigned long grain, int priority, std::uint64_t first, std::uint64_t end,
                                     std::uint64_t step) {
  run_taskloop(body, data, copy, size, alignment, flags, grain, priority,
               core::Iterations::half_open(first, end, step, (flags & kRising) != 0), HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_taskwait() { core::await_children(Thread::current(), HEDDLE_CALLER); }

HEDDLE_EXPORT void GOMP_taskwait_depend(void** dependences) {
  core::await_dependences(Thread::current(), gomp::dependences_of(dependences), HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_taskwait_depend_nowait(void** dependences) {
  core::submit_empty_task(Thread::current(), gomp::dependences_of(dependences), HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_taskyield() { core::yield_to_descendant(Thread::current(), HEDDLE_CALLER); }

HEDDLE_EXPORT void GOMP_taskgroup_start() {
  core::begin_taskgroup(Thread::current(), core::ScopeOrigin::kProgram, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_taskgroup_end() { core::end_taskgroup(Thread::current(), HEDDLE_CALLER); }
