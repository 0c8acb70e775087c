#include "core/task/background.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <utility>

#include "config/places.hpp"
#include "core/fork_safety.hpp"
#include "core/task/run.hpp"
#include "core/task/wait.hpp"
#include "core/thread_pool.hpp"
#include "os/report.hpp"
#include "sync/once.hpp"

namespace heddle::core {
namespace {

constexpr std::uint32_t kMostThreads = 16;
// An idle thread ends, so that it cannot keep alive a process whose own threads have ended.
constexpr std::uint64_t kIdleLifeNs = 500'000'000;

/// Invariant: while fewer than `kMostThreads` run, each queued task has a thread that is not busy.
struct Background {
  sync::Mutex mutex;
  std::deque<Task*> queue;
  std::uint32_t threads = 0;
  std::uint32_t busy = 0;
  /// Those that are not counted in `threads` any more, and have not quite ended.
  std::uint32_t leaving = 0;
  /// Copies for waiting threads to watch. The mutex orders everything else.
  std::atomic<bool> has_queued{false};
  std::atomic<bool> is_drained{true};
  std::atomic<bool> is_dismissing{false};
  sync::WaitList idle_threads;
  sync::WaitList exiting_threads;

  void publish() {
    // Sequentially consistent for the wake-ups that follow.
    has_queued.store(!queue.empty(), std::memory_order_seq_cst);
    is_drained.store(queue.empty() && busy == 0, std::memory_order_seq_cst);
  }
};

constinit sync::Once background_once;
constinit Background* background = nullptr;

// The task runs as if this thread's own initial task had made it, as its team's deques are out of reach here.
Task* run_here(Thread& thread, Task& task) {
  Scope* scope = std::exchange(task.scope, &thread.member->scope);
  Family* siblings = std::exchange(task.siblings, nullptr);
  task.depth = 0;
  enter_task(thread, task);
  call_entry(thread, task.entry, task.payload());
  leave_task(thread, task);
  complete_descendants(thread, *thread.member);
  task.scope = scope;
  task.siblings = siblings;
  return finish_elsewhere(thread, task);
}

// False if nothing came for a long time.
bool await_task(Thread& thread) {
  const auto has_queued = [] {
    return background->has_queued.load(std::memory_order_relaxed) ||
           background->is_dismissing.load(std::memory_order_relaxed);
  };
  sync::Spinner spinner(thread.waiter.history());
  while (!has_queued()) {
    if (spinner.pause()) continue;
    const std::uint64_t began = sync::now_ns();
    thread.waiter.sleep_unless(has_queued, {.event = &background->idle_threads}, kIdleLifeNs);
    return sync::now_ns() - began < kIdleLifeNs;
  }
  return true;
}

void* serve(void* /*unused*/) {
  Thread& thread = adopt_background_thread();
  // It inherits the mask of the bound thread that started it.
  if (thread.placement().place >= 0) config::bind_this_thread(-1);
  for (bool is_wanted = true;; is_wanted = await_task(thread)) {
    std::unique_lock lock(background->mutex);
    if ((!is_wanted || background->is_dismissing.load(std::memory_order_relaxed)) && background->queue.empty()) {
      --background->threads;
      ++background->leaving;
      lock.unlock();
      release_background_thread(thread);
      lock.lock();
      --background->leaving;
      return nullptr;
    }
    while (!background->queue.empty()) {
      Task* task = background->queue.front();
      background->queue.pop_front();
      ++background->busy;
      background->publish();
      lock.unlock();
      while (task != nullptr) task = run_here(thread, *task);
      lock.lock();
      --background->busy;
    }
    background->publish();
    lock.unlock();
    background->exiting_threads.wake_all();
  }
}

void drain_at_exit() {
  Thread& thread = Thread::current();
  if (thread.kind != events::ThreadKind::kInitial || thread.region().level > 0 || !thread.task->traits.implicit) return;
  // What they release may be for this thread to run.
  do {
    // Acquire: pairs with `publish`.
    thread.waiter.wait([] { return background->is_drained.load(std::memory_order_acquire); },
                       &background->exiting_threads);
  } while (run_one_descendant(thread));
}

void forget_background_threads() {
  background->queue.clear();
  background->threads = background->busy = background->leaving = 0;
  background->publish();
  std::construct_at(&background->idle_threads);
  std::construct_at(&background->exiting_threads);
}

}  // namespace

void dismiss_idle_background_threads() {
  if (!background_once.has_run()) return;
  // Sequentially consistent for the wake-up.
  background->is_dismissing.store(true, std::memory_order_seq_cst);
  background->idle_threads.wake_all();
  const auto all_are_busy = [] {
    const std::lock_guard lock(background->mutex);
    return background->threads + background->leaving == background->busy;
  };
  while (!all_are_busy()) sync::yield_processor();
  background->is_dismissing.store(false, std::memory_order_relaxed);
}

void finish_tasks_at_exit() {
  background_once.call([] {
    background = new Background;
    hold_across_fork(background->mutex, forget_background_threads);
    std::atexit(drain_at_exit);
  });
}

void run_in_background(Task& task) {
  finish_tasks_at_exit();
  {
    const std::lock_guard lock(background->mutex);
    background->queue.push_back(&task);
    background->publish();
    if (background->threads < std::min<std::size_t>(background->busy + background->queue.size(), kMostThreads)) {
      const Result<pthread_t> started = start_thread(serve, nullptr);
      if (started) {
        pthread_detach(*started);
        ++background->threads;
      } else if (background->threads == 0) {
        os::fatal("cannot start a thread for a 'nowait' target task: %s", started.error().message.c_str());
      }
    }
  }
  background->idle_threads.wake_one();
}

}  // namespace heddle::core
