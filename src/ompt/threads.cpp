#include "ompt/threads.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "core/fork_safety.hpp"
#include "core/thread_pool.hpp"
#include "ompt/callbacks.hpp"

namespace heddle::ompt {
namespace {

/// Records are never freed, as finalisation may look at one while its thread ends. Each belongs to one of the core's
/// thread records, and is reused along with that.
struct ThreadList {
  sync::Mutex mutex;
  std::vector<ThreadRecord*> by_id;
};

constinit ThreadList* list = nullptr;

std::vector<ThreadRecord*> other_threads() {
  const std::lock_guard lock(list->mutex);
  std::vector<ThreadRecord*> others = list->by_id;
  std::erase_if(others, [](const ThreadRecord* record) { return record == nullptr || record == this_thread(); });
  return others;
}

void tell_of_end(ThreadRecord& thread) {
  // Acquire: pairs with the release in `switch_to`.
  TaskRecord* task = thread.task.load(std::memory_order_acquire);
  const bool is_in_region = task != nullptr && task->resumes != nullptr;
  if (is_in_region || (task != nullptr && (task->flags & ompt_task_initial) == 0)) return;
  if (thread.has_ended.exchange(true, std::memory_order_relaxed)) return;
  if (task != nullptr) end_implicit_task(*task);
  call<ompt_callback_thread_end_t>(ompt_callback_thread_end, &thread.data);
}

}  // namespace

void open_thread_list() {
  list = new ThreadList;
  core::hold_across_fork(list->mutex, [] {
    for (ThreadRecord*& record : list->by_id) record = record == this_thread() ? record : nullptr;
  });
}

void begin_thread(core::Thread& thread, events::ThreadKind kind) {
  ThreadRecord* record = nullptr;
  {
    const std::lock_guard lock(list->mutex);
    const auto id = static_cast<std::size_t>(thread.id);
    if (list->by_id.size() <= id) list->by_id.resize(id + 1);
    if (list->by_id[id] == nullptr) list->by_id[id] = new ThreadRecord;
    record = list->by_id[id];
  }
  record->data = {};
  record->has_ended.store(false, std::memory_order_relaxed);
  thread.record = record;
  const ompt_thread_t type = kind == events::ThreadKind::kInitial ? ompt_thread_initial : ompt_thread_worker;
  call<ompt_callback_thread_begin_t>(ompt_callback_thread_begin, type, &record->data);
}

void end_thread(core::Thread& thread) {
  if (thread.record != nullptr) tell_of_end(*static_cast<ThreadRecord*>(thread.record));
  thread.record = nullptr;
}

void end_work(TaskRecord& task, const void* code) {
  if (const auto work = std::exchange(task.work, std::nullopt)) {
    call<ompt_callback_work_t>(ompt_callback_work, work->kind, ompt_scope_end, &task.standing.region->data, &task.data,
                               work->count, code != nullptr ? code : work->code);
  }
}

void end_implicit_task(TaskRecord& task) {
  end_work(task, nullptr);
  call<ompt_callback_implicit_task_t>(ompt_callback_implicit_task, ompt_scope_end, nullptr, &task.data, 0U,
                                      task.reported_index(), task.flags);
}

void end_all_threads() {
  core::Thread* self = core::Thread::current_if_known();
  core::dismiss_unattached_threads();
  if (self != nullptr) core::send_errand_to_idle_workers<end_thread>(*self);
  // The caller may never have used OpenMP, and must begin before it tells of others.
  const auto has_ended = [](const ThreadRecord* other) { return other->has_ended.load(std::memory_order_relaxed); };
  if (!std::ranges::all_of(other_threads(), has_ended)) core::Thread::current();
  for (ThreadRecord* other : other_threads()) tell_of_end(*other);
  if (ThreadRecord* own = this_thread()) tell_of_end(*own);
}

void await_callbacks() {
  for (const ThreadRecord* other : other_threads()) {
    // Pairs with both ends of `InCallback`.
    while (other->callbacks_running.load(std::memory_order_seq_cst) != 0) sync::yield_processor();
  }
}

}  // namespace heddle::ompt
