// Clang's and Flang's calls for tasks, and for waiting for them.

#include "abi/kmpc/task.hpp"

#include <cstddef>
#include <utility>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "core/task/spawn.hpp"
#include "core/task/wait.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::DependenceKind;
using core::Task;
using core::Thread;
using kmpc::DependInfo;
using kmpc::Location;
using kmpc::TaskHeader;
using kmpc::ThreadId;

namespace {

/// `kmp_tasking_flags_t`.
enum TaskFlag : std::int32_t {
  kTied = 0x1,
  kFinal = 0x2,
  kMergeable = 0x4,
  kDestructors = 0x8,
  kProxy = 0x10,
  kPriority = 0x20
};

// Stands in the task's priority until the program has put the real one in the header.
constexpr std::int32_t kPriorityToCome = 1;

// An untied task's routine submits the task again and returns, wherever it could move to another thread.
HEDDLE_INLINE void finish_routine(Thread& thread, TaskHeader& header) {
  for (core::TaskTraits& traits = header.task().traits; traits.unfinished;) {
    traits.unfinished = false;
    events::call_program(header.routine, thread.id, &header);
  }
  kmpc::destroy_objects(header);
}

void run_task(void* payload) {
  auto& header = *static_cast<TaskHeader*>(payload);
  Thread& thread = Thread::current();
  core::call_unless_discarded(thread, header.routine, thread.id, &header);
  finish_routine(thread, header);
}

HEDDLE_INLINE TaskHeader* allocate(std::int32_t flags, std::size_t size, std::size_t shareds_size,
                                   TaskHeader::Routine routine) {
  // Clang passes no alignment, but a type's size is a multiple of it.
  constexpr std::size_t kLargestAlignment = 4096;
  const std::size_t alignment = (size | kLargestAlignment) & (0 - (size | kLargestAlignment));
  const std::size_t shareds_offset = align_up(size, alignof(void*));
  const core::TaskTraits traits{.final = (flags & kFinal) != 0,
                                .untied = (flags & kTied) == 0,
                                .mergeable = (flags & kMergeable) != 0,
                                .must_be_entered = (flags & kDestructors) != 0};
  Task& task = core::allocate_task(Thread::current(), run_task, traits, shareds_offset + shareds_size, alignment);
  if ((flags & kProxy) != 0) [[unlikely]]
    core::detach(task);
  task.priority = (flags & kPriority) != 0 ? kPriorityToCome : 0;
  auto* header = static_cast<TaskHeader*>(task.payload());
  header->shareds = shareds_size != 0 ? static_cast<std::byte*>(task.payload()) + shareds_offset : nullptr;
  // `taskwait nowait` may come as a task with no code.
  header->routine = routine != nullptr ? routine : [](ThreadId, TaskHeader*) { return 0; };
  header->part = 0;
  return header;
}

void submit(Thread& thread, TaskHeader& header, core::Dependences dependences, CodeAddress caller) {
  Task& task = header.task();
  if (task.priority != 0) task.priority = core::allowed_priority(header.priority);
  thread.announced.detached_task = nullptr;
  core::submit(thread, task, dependences, caller);
}

void await_dependences(core::Dependences dependences, CodeAddress caller) {
  Thread& thread = Thread::current();
  Task* detached = std::exchange(thread.announced.detached_task, nullptr);
  core::await_dependences(thread, dependences, caller);
  if (detached != nullptr) core::count_detached(thread, *detached, dependences, caller);
}

DependenceKind kind_of(const DependInfo& info) {
  constexpr std::uint8_t kIn = 0x1, kMutexInoutSet = 0x4, kInoutSet = 0x8, kAllMemory = 0x80;
  if (reinterpret_cast<std::intptr_t>(info.address) == -1) return DependenceKind::kAllMemory;
  switch (info.flags) {
    case kIn: return DependenceKind::kIn;
    case kMutexInoutSet: return DependenceKind::kMutexInoutSet;
    case kInoutSet: return DependenceKind::kInoutSet;
    case kAllMemory: return DependenceKind::kAllMemory;
    default: return DependenceKind::kOut;
  }
}

}  // namespace

abi::DependenceList kmpc::dependences_of(std::span<const DependInfo> first, std::span<const DependInfo> second) {
  return {first.size() + second.size(), [&](std::size_t index) {
            const DependInfo& info = index < first.size() ? first[index] : second[index - first.size()];
            return core::Dependence{info.address, kind_of(info)};
          }};
}

void kmpc::destroy_objects(TaskHeader& header) {
  if (header.task().traits.must_be_entered) [[unlikely]]
    header.destructors(Thread::current().id, &header);
}

HEDDLE_EXPORT TaskHeader* __kmpc_omp_task_alloc(const Location*, ThreadId, std::int32_t flags, std::size_t size,
                                                std::size_t shareds_size, TaskHeader::Routine routine) {
  return allocate(flags, size, shareds_size, routine);
}

// For a target construct with `nowait`.
HEDDLE_EXPORT TaskHeader* __kmpc_omp_target_task_alloc(const Location*, ThreadId, std::int32_t flags, std::size_t size,
                                                       std::size_t shareds_size, TaskHeader::Routine routine,
                                                       std::int64_t /*device*/) {
  TaskHeader* header = allocate(flags, size, shareds_size, routine);
  header->task().traits.background = true;
  return header;
}

HEDDLE_EXPORT void* __kmpc_task_allow_completion_event(const Location*, ThreadId, TaskHeader* header) {
  return Thread::current().announced.detached_task = core::detach(header->task());
}

// A proxy task is detached, and these two fulfil its event.
HEDDLE_EXPORT void __kmpc_proxy_task_completed_ooo(TaskHeader* header) {
  core::fulfil_event(Thread::current(), header->task());
}

HEDDLE_EXPORT void __kmpc_proxy_task_completed(ThreadId, TaskHeader* header) {
  __kmpc_proxy_task_completed_ooo(header);
}

HEDDLE_EXPORT std::int32_t __kmpc_omp_task(const Location*, ThreadId, TaskHeader* header) {
  Thread& thread = Thread::current();
  Task& task = header->task();
  if (&task == thread.task) [[unlikely]] {
    task.traits.unfinished = true;
  } else if (!core::is_ordinary(task)) [[unlikely]] {
    submit(thread, *header, {}, HEDDLE_CALLER);
  } else if (core::prefers_at_once(thread)) {
    core::begin_at_once(thread, task, HEDDLE_CALLER);
    core::call_unless_discarded(thread, header->routine, thread.id, header);
    finish_routine(thread, *header);
    core::end_at_once(thread, task);
    core::free_task(thread, task);
  } else {
    core::defer(thread, task, {}, HEDDLE_CALLER);
  }
  return 0;
}

HEDDLE_EXPORT std::int32_t __kmpc_omp_task_with_deps(const Location*, ThreadId, TaskHeader* header, std::uint32_t count,
                                                     const DependInfo* list, std::uint32_t noalias_count,
                                                     const DependInfo* noalias_list) {
  submit(Thread::current(), *header, kmpc::dependences_of({list, count}, {noalias_list, noalias_count}), HEDDLE_CALLER);
  return 0;
}

// For `taskwait` with dependences, and ahead of an undeferred task that has them.
HEDDLE_EXPORT void __kmpc_omp_wait_deps(const Location*, ThreadId, std::uint32_t count, const DependInfo* list,
                                        std::uint32_t noalias_count, const DependInfo* noalias_list) {
  await_dependences(kmpc::dependences_of({list, count}, {noalias_list, noalias_count}), HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_omp_taskwait_deps_51(const Location*, ThreadId, std::uint32_t count, const DependInfo* list,
                                               std::uint32_t noalias_count, const DependInfo* noalias_list,
                                               std::int32_t nowait) {
  const abi::DependenceList dependences = kmpc::dependences_of({list, count}, {noalias_list, noalias_count});
  if (nowait == 0) return await_dependences(dependences, HEDDLE_CALLER);
  core::submit_empty_task(Thread::current(), dependences, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_omp_task_begin_if0(const Location*, ThreadId, TaskHeader* header) {
  Thread& thread = Thread::current();
  thread.announced.detached_task = nullptr;
  header->task().traits.undeferred = true;
  core::begin_undeferred(thread, header->task(), HEDDLE_CALLER);
  events::emit(&events::Listener::called_by_program, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_omp_task_complete_if0(const Location*, ThreadId, TaskHeader* header) {
  Thread& thread = Thread::current();
  finish_routine(thread, *header);
  core::end_undeferred(thread, header->task());
}

HEDDLE_EXPORT std::int32_t __kmpc_omp_taskwait(const Location*, ThreadId) {
  core::await_children(Thread::current(), HEDDLE_CALLER);
  return 0;
}

HEDDLE_EXPORT std::int32_t __kmpc_omp_taskyield(const Location*, ThreadId, std::int32_t) {
  core::yield_to_descendant(Thread::current(), HEDDLE_CALLER);
  return 0;
}

HEDDLE_EXPORT void __kmpc_taskgroup(const Location*, ThreadId) {
  core::begin_taskgroup(Thread::current(), core::ScopeOrigin::kProgram, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_end_taskgroup(const Location*, ThreadId) {
  core::end_taskgroup(Thread::current(), HEDDLE_CALLER);
}

// The `affinity` clause is a hint, and a task already stays with its creator unless another thread is idle.
HEDDLE_EXPORT std::int32_t __kmpc_omp_reg_task_with_affinity(const Location*, ThreadId, TaskHeader*, std::int32_t,
                                                             void*) {
  return 0;
}
