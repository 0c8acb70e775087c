#include "device/emu/workers.hpp"

#include <pthread.h>

#include <algorithm>

#include "os/clock.hpp"
#include "os/processor.hpp"

namespace heddle::device::emu {
namespace {

/// About as many teams as a large GPU keeps running at once.
constexpr std::uint32_t kMostThreadsForSpinningTeams = 256;

/// About what it costs to put a thread to sleep and wake it.
constexpr std::uint64_t kSpinNs = 30'000;

/// Lets go of the lock until `hint` holds, for a moment at most. Hints are relaxed: the lock orders all that matters.
template <typename Hint>
void spin_briefly(std::unique_lock<std::mutex>& lock, Hint hint) {
  if (hint()) return;
  lock.unlock();
  const std::uint64_t deadline = os::now_ns() + kSpinNs;
  while (!hint() || !lock.try_lock()) {
    if (os::now_ns() > deadline) return lock.lock();
    os::relax_processor();
  }
}

}  // namespace

Workers& Workers::instance(const os::CpuSet& processors) {
  static Workers* workers = nullptr;
  static std::once_flag made;
  std::call_once(made, [&] {
    workers = new Workers(processors);
    pthread_atfork(nullptr, nullptr, [] { workers = new Workers(workers->processors_); });
  });
  return *workers;
}

void Workers::run(Job& job, std::uint32_t helpers) {
  std::unique_lock lock(mutex_);
  if (helpers != 0) request(job, helpers, helpers);
  work_on(job, lock);
  spin_briefly(lock, [&] { return job.working_.load(std::memory_order_relaxed) == 0; });
  // A helper may ask for another until it leaves, so the offer is withdrawn after each wait.
  helper_left_.wait(lock, [&] {
    job.wanted_ = 0;
    std::erase(offered_, &job);
    return job.working_ == 0;
  });
}

void Workers::add_helper(Job& job) {
  const std::lock_guard lock(mutex_);
  request(job, 1, kMostThreadsForSpinningTeams);
}

void Workers::request(Job& job, std::uint32_t helpers, std::uint32_t most_threads) {
  if (job.wanted_ == 0) offered_.push_back(&job);
  job.wanted_ += helpers;
  ++requests_;
  for (std::uint32_t woken = 0; woken < std::min(helpers, idle_threads_); ++woken) job_offered_.notify_one();
  while (idle_threads_ < job.wanted_ && threads_ < most_threads) {
    pthread_t thread{};
    const auto start = [](void* self) -> void* { static_cast<Workers*>(self)->serve(); };
    if (pthread_create(&thread, nullptr, start, this) != 0) return;
    pthread_detach(thread);
    ++threads_;
    ++idle_threads_;
  }
}

void Workers::work_on(Job& job, std::unique_lock<std::mutex>& lock) {
  if (idle_teams_.empty()) idle_teams_.push_back(std::make_unique<Team>());
  std::unique_ptr<Team> team = std::move(idle_teams_.back());
  idle_teams_.pop_back();
  ++job.working_;
  lock.unlock();
  job.work_(*team);
  lock.lock();
  idle_teams_.push_back(std::move(team));
  if (--job.working_ == 0) helper_left_.notify_all();
}

void Workers::serve() {
  pthread_setname_np(pthread_self(), "heddle-emu");
  // The thread that started this one may be bound to a single core.
  processors_.apply_to_this_thread();
  std::unique_lock lock(mutex_);
  for (;;) {
    const std::uint64_t seen = requests_;
    if (offered_.empty()) spin_briefly(lock, [&] { return requests_.load(std::memory_order_relaxed) != seen; });
    job_offered_.wait(lock, [&] { return !offered_.empty(); });
    Job& job = *offered_.front();
    if (--job.wanted_ == 0) offered_.erase(offered_.begin());
    --idle_threads_;
    work_on(job, lock);
    ++idle_threads_;
  }
}

}  // namespace heddle::device::emu
