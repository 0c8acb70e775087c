#pragma once

#include <omp-tools.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/compiler.hpp"
#include "core/thread.hpp"
#include "os/module.hpp"
#include "sync/mutex.hpp"

/// What the tools interface keeps for each thread, region and task. Inquiries read only these records, and a thread
/// changes which task it is in with one store. So a signal handler always finds a consistent picture.
namespace heddle::ompt {

struct TargetRecord;
struct TaskRecord;

inline constexpr int kRuntimeFrame = ompt_frame_runtime | ompt_frame_cfa;

struct RegionRecord {
  /// Null for the region round an initial task that is in no league.
  TaskRecord* encountering = nullptr;
  int flags = 0;
  CodeAddress caller;
  ompt_data_t data{};
};

/// Which team a task runs in, and on which of its threads.
struct Standing {
  RegionRecord* region = nullptr;
  std::uint32_t team_size = 1;
  std::uint32_t thread_number = 0;
  bool is_parallel = false;
};

struct TaskRecord {
  /// They come and go with every task, and often on different threads, which `malloc` is slow at.
  static TaskRecord& make() {
    sync::Slabs& slabs = core::Thread::current().slabs;
    return *new (slabs.allocate(sync::Slabs::class_of(sizeof(TaskRecord)))) TaskRecord{&slabs};
  }
  void free() { core::Thread::current().slabs.free(this, sync::Slabs::class_of(sizeof(TaskRecord)), *home); }

  /// Whether it is an initial task that is in no league.
  bool is_alone() const { return standing.region == &own_region; }
  /// Of an implicit or initial task. OpenMP wants 1 for one that is alone.
  std::uint32_t reported_index() const { return is_alone() ? 1 : standing.thread_number; }

  sync::Slabs* home;
  ompt_data_t data{};
  ompt_frame_t frame{{}, {}, kRuntimeFrame, kRuntimeFrame};
  int flags = 0;
  /// Its ancestor for inquiries: the task that it suspended, or for an implicit task the one that met the region.
  TaskRecord* outer = nullptr;
  /// The task that the thread goes back to.
  TaskRecord* resumes = nullptr;
  Standing standing;
  /// Where its code begins, once that is known.
  const void* code = nullptr;
  void* memory = nullptr;
  std::size_t memory_size = 0;

  /// Empty while it simply runs.
  std::optional<ompt_state_t> state;
  ompt_wait_id_t wait_id = 0;
  /// Where it last created a task, which may run before the call returns.
  const void* creation_frame = nullptr;
  bool is_yielding = false;
  bool is_cancelled = false;
  /// It set the enter frame of `outer`, and must clear it.
  bool holds_outer_frame = false;

  struct OpenWork {
    ompt_work_t kind;
    std::uint64_t count;
    const void* code;
    /// The program may make no call at its end: GCC's code for `single`, and Clang's for what is cancelled.
    bool may_end_unseen = kind == ompt_work_single_executor;
  };
  /// The worksharing construct that it is in.
  std::optional<OpenWork> work;
  /// A `single` region may have ended unseen before a taskgroup began, but its end cannot be told inside that.
  struct SuspendedWork {
    OpenWork work;
    std::uint32_t taskgroups;
    SuspendedWork* outer;
  };
  SuspendedWork* suspended_work = nullptr;
  std::uint32_t taskgroups = 0;  ///< That it has begun and not ended.
  /// Its part of a taskloop.
  ompt_dispatch_chunk_t chunk{};

  /// The target construct or device routine that it is in.
  std::atomic<TargetRecord*> target{nullptr};
  /// For a target task: a copy of the data of the task that created it, which may end first.
  ompt_data_t creator_data{};

  /// For a detached task: keeps the news of its body's end and of its event in one order.
  sync::Mutex detach_mutex;
  bool has_finished = false;
  bool is_fulfilled = false;

  /// For a task that `is_alone`.
  RegionRecord own_region;
};

struct ThreadRecord {
  ompt_data_t data{};
  /// Null while a worker is idle.
  std::atomic<TaskRecord*> task{nullptr};
  /// How many callbacks it is in. See `call`.
  std::atomic<std::uint32_t> callbacks_running{0};
  std::atomic<bool> has_ended{false};
  /// Atomic, as a signal handler may ask for an id too.
  std::atomic<std::uint64_t> ids_given{0};
};

/// Null for a thread that the tool does not know. Safe in a signal handler.
inline ThreadRecord* this_thread() {
  const core::Thread* thread = core::Thread::current_if_known();
  return thread != nullptr ? static_cast<ThreadRecord*>(thread->record) : nullptr;
}

/// Null unless the thread is in a task. Safe in a signal handler.
inline TaskRecord* this_task() {
  const ThreadRecord* thread = this_thread();
  // Acquire: pairs with the release in `switch_to`.
  return thread != nullptr ? thread->task.load(std::memory_order_acquire) : nullptr;
}

inline void switch_to(ThreadRecord& thread, TaskRecord* task) {
  thread.task.store(task, std::memory_order_release);  // Pairs with the acquire in `this_task`.
}

/// What to give the tool as the return address. If the task's code ended in a jump to the runtime, the true one is
/// the runtime's own, and the start of that code stands in for it. So it does for work that no call asked for.
inline const void* code_of(CodeAddress caller, const TaskRecord& task) {
  return caller.pointer == nullptr || os::is_own_code(caller.pointer) ? task.code : caller.pointer;
}

/// Marks that the task's code has called the runtime, or with null that the call is over.
inline void set_enter_frame(TaskRecord& task, const void* frame) {
  task.frame.enter_frame.ptr = const_cast<void*>(frame);
}

}  // namespace heddle::ompt
