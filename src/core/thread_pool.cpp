#include "core/thread_pool.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <ctime>
#include <mutex>
#include <utility>
#include <vector>

#include "base/math.hpp"
#include "config/settings.hpp"
#include "core/fork_safety.hpp"
#include "core/lock.hpp"
#include "core/task/background.hpp"
#include "core/team/initial.hpp"
#include "core/team/parallel.hpp"
#include "core/threadprivate.hpp"
#include "os/report.hpp"
#include "os/thread.hpp"
#include "sync/once.hpp"

namespace heddle::core {
namespace {

/// When one of the program's threads ends, its workers stay for the next one. But they must not stay for ever, or
/// they would keep alive a process whose own threads have all ended. So a janitor dismisses those that nobody has
/// wanted for a while, and then ends too.
struct Pool {
  struct Orphan {
    Thread* thread;
    bool seen_by_janitor;
  };

  sync::Mutex mutex;
  std::vector<Thread*> vacant;
  /// Vacant, but with workers.
  std::vector<Orphan> orphans;
  /// Keeps every record reachable for leak checkers.
  std::vector<Thread*> all;
  bool has_janitor = false;
  std::size_t thread_local_bytes = os::thread_local_bytes();
  /// Its destructor tells of the end of a thread that Heddle did not start.
  pthread_key_t exit_key;
};

constinit sync::Once pool_once;
constinit Pool* pool = nullptr;
constinit std::atomic<std::uint32_t> living_count{0};

bool has_workers(const Thread& thread) {
  for (const Team* team = thread.crewed_teams.top(); team != nullptr; team = team->next_idle) {
    if (team->has_workers()) return true;
  }
  return false;
}

void dismiss_workers_of(const std::vector<Pool::Orphan>& orphans) {
  for (const Pool::Orphan& orphan : orphans) {
    dismiss_idle_workers(*orphan.thread);
    return_vacant_thread(*orphan.thread);
  }
}

void* dismiss_orphaned_workers(void* /*unused*/) {
  constexpr timespec kPatience{0, 250'000'000};
  for (bool any_left = true; any_left;) {
    nanosleep(&kPatience, nullptr);
    std::vector<Pool::Orphan> unwanted;
    {
      const std::lock_guard lock(pool->mutex);
      for (const Pool::Orphan& orphan : std::exchange(pool->orphans, {})) {
        (orphan.seen_by_janitor ? unwanted : pool->orphans).push_back({orphan.thread, true});
      }
      any_left = pool->has_janitor = !pool->orphans.empty();
    }
    dismiss_workers_of(unwanted);
  }
  return nullptr;
}

bool leave_to_janitor(Thread& thread) {
  const std::lock_guard lock(pool->mutex);
  if (!pool->has_janitor) {
    const Result<pthread_t> janitor = start_thread(dismiss_orphaned_workers, nullptr);
    if (!janitor) return false;
    pthread_detach(*janitor);
    pool->has_janitor = true;
  }
  pool->orphans.push_back({&thread, false});
  return true;
}

void end_adopted_thread(void* record) {
  Thread& thread = *static_cast<Thread*>(record);
  // If it ends inside a region, its teammates still refer to the record.
  if (thread.member->team->resumes != nullptr || !thread.task->traits.implicit) return;
  join(thread);
  vacate(thread);
}

// Only the forking thread lives on in the child.
void forget_other_threads() {
  pool->orphans.clear();
  pool->has_janitor = false;
  // Their teams and wait lists may have been caught half-way.
  pool->vacant.clear();
  config::restore_original_affinity();
  Thread* thread = Thread::current_if_known();
  living_count.store(thread != nullptr ? 1 : 0, std::memory_order_relaxed);
  free_criticals_of_others(thread);
  if (thread == nullptr) return;
  thread->bound_place = -1;
  thread->crewed_teams = {};
  for (Member* member = thread->member; member != nullptr;) {
    Member* outer = member->index == 0 ? member->team->resumes : nullptr;
    if (member->team_size() > 1) member->team->abandon(*member);
    member = outer;
  }
}

void open_pool() {
  const config::Settings& settings = config::settings();
  if (settings.spin_ns || settings.wait_policy != config::WaitPolicy::kDefault) {
    const std::uint64_t by_policy = settings.wait_policy == config::WaitPolicy::kActive ? config::kSpinForever : 0;
    sync::spin_policy.awake_ns.store(settings.spin_ns.value_or(by_policy), std::memory_order_relaxed);
  }
  pool = new Pool;
  if (pthread_key_create(&pool->exit_key, end_adopted_thread) != 0) os::fatal("out of thread-specific keys");
  hold_across_fork(pool->mutex, forget_other_threads);
}

Thread& take_record(bool with_workers) {
  pool_once.call([] { open_pool(); });
  const std::lock_guard lock(pool->mutex);
  Thread* thread = nullptr;
  if (with_workers && !pool->orphans.empty()) {
    thread = pool->orphans.back().thread;
    pool->orphans.pop_back();
  } else if (!pool->vacant.empty()) {
    thread = pool->vacant.back();
    pool->vacant.pop_back();
  } else {
    thread = pool->all.emplace_back(new Thread(static_cast<std::int32_t>(pool->all.size())));
  }
  return *thread;
}

Thread& adopt(events::ThreadKind kind) {
  Thread& thread = take_record(true);
  thread.member = nullptr;
  thread.task = nullptr;
  thread.bound_place = -1;
  occupy(thread, kind);
  pthread_setspecific(pool->exit_key, &thread);
  begin_initial_task(thread, config::settings().initial_controls, {});
  // A tool may call OpenMP routines as it starts, so the task is there first. A listener hears nothing of a thread
  // until that has begun.
  events::find_tool();
  events::emit(&events::Listener::thread, events::Edge::kBegin, kind);
  events::emit(&events::Listener::implicit_task, events::Edge::kBegin);
  return thread;
}

}  // namespace

HEDDLE_ASIDE Thread& detail::adopt_this_thread() { return adopt(events::ThreadKind::kInitial); }

Thread& adopt_background_thread() { return adopt(events::ThreadKind::kBackground); }

void release_background_thread(Thread& thread) {
  pthread_setspecific(pool->exit_key, nullptr);
  end_adopted_thread(&thread);
}

Result<pthread_t> start_thread(void* (*function)(void*), void* argument) {
  // A stack that ends in the middle of a page makes each thread touch one more.
  const std::size_t extra = align_up(pool->thread_local_bytes, static_cast<std::size_t>(getpagesize()));
  return os::start_thread(function, argument, config::settings().stack_size + extra);
}

std::uint32_t living_threads() { return living_count.load(std::memory_order_relaxed); }

void dismiss_unattached_threads() {
  dismiss_idle_background_threads();
  std::unique_lock lock(pool->mutex);
  const std::vector<Pool::Orphan> orphans = std::exchange(pool->orphans, {});
  lock.unlock();
  dismiss_workers_of(orphans);
}

Thread& take_vacant_thread() { return take_record(false); }

void return_vacant_thread(Thread& thread) {
  const std::lock_guard lock(pool->mutex);
  pool->vacant.push_back(&thread);
}

void occupy(Thread& thread, events::ThreadKind kind) {
  const config::Settings& settings = config::settings();
  thread.kind = kind;
  thread.can_cancel = settings.cancellation;
  thread.binds_by_level = settings.bind_by_level.size() > 1;
  thread.shows_or_sets_affinity = settings.display_affinity || config::initial_placement().place >= 0;
  detail::current_thread = &thread;
  living_count.fetch_add(1, std::memory_order_relaxed);
}

void vacate(Thread& thread) {
  destroy_threadprivate_copies(thread);
  events::emit(&events::Listener::thread, events::Edge::kEnd, thread.kind);
  detail::current_thread = nullptr;
  living_count.fetch_sub(1, std::memory_order_relaxed);
  if (has_workers(thread) && leave_to_janitor(thread)) return;
  dismiss_idle_workers(thread);
  return_vacant_thread(thread);
}

void dismiss_idle_workers(Thread& thread) {
  for (Team* team = thread.crewed_teams.top(); team != nullptr; team = team->next_idle) team->dismiss_workers();
}

}  // namespace heddle::core
