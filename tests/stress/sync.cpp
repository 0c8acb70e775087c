// The types of src/sync on real threads under ThreadSanitizer, with more rounds and threads than a model checker can
// afford. An argument multiplies the rounds.
//
// REQUIRES: clangxx
// RUN: %clangxx -fno-openmp -std=c++23 -O1 -g1 -fsanitize=thread -I%S/../../src %s \
// RUN:   %S/../../src/sync/*.cpp %S/../../src/os/futex.cpp -o %t
// RUN: timeout 120 %t
//
// The sanitizer is awake: it reports the same work without the lock.
// RUN: not timeout 60 %t 0 2>&1 | FileCheck %s
// CHECK: ThreadSanitizer: data race

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "check.h"
#include "sync/barrier.hpp"
#include "sync/deque.hpp"
#include "sync/mailbox.hpp"
#include "sync/mutex.hpp"
#include "sync/once.hpp"
#include "sync/slabs.hpp"
#include "sync/waiter.hpp"

using namespace heddle;
using namespace heddle::sync;

namespace {

constexpr int kThreads = 7;

void run_threads(FunctionRef<void(int)> body) {
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(body, thread);
}

void count_together(int rounds, bool locked) {
  Mutex mutex;
  Once once;
  int step = 0;
  int total = 0;
  run_threads([&](int) {
    once.call([&] { ++step; });
    for (int round = 0; round < rounds; ++round) {
      std::unique_lock lock(mutex, std::defer_lock);
      if (locked && !lock.try_lock()) lock.lock();
      total += step;
      if (round % 64 == 0) std::this_thread::yield();
    }
  });
  if (locked) EXPECT_EQ(total, kThreads * rounds);
}

template <std::uint32_t kFanIn>
void meet(int rounds) {
  Barrier<kFanIn> barrier;
  barrier.reset(kThreads);
  Waiter waiters[kThreads];
  int written[2][kThreads] = {};
  int claims = 0;
  run_threads([&](int thread) {
    typename decltype(barrier)::Turns turns;
    for (int round = 0; round < rounds; ++round) {
      written[round % 2][thread] = round;
      if (barrier.claim(turns)) ++claims;
      barrier.pass(thread, round, [&](auto ready, WaitList& sleepers) {
        waiters[thread].wait(ready, &sleepers);
        return true;
      });
      for (const int other : written[round % 2]) EXPECT_EQ(other, round);
    }
  });
  EXPECT_EQ(claims, rounds);
}

void fork_and_join(int rounds) {
  Waiter waiters[kThreads];
  Mailbox<int> mailboxes[kThreads];
  int results[kThreads] = {};
  const auto lead = [&](int round) {
    for (int worker = 1; worker < kThreads; ++worker) mailboxes[worker].post(round);
    full_fence();
    for (int worker = 1; worker < kThreads; ++worker) waiters[worker].wake();
    for (int worker = 1; worker < kThreads; ++worker) {
      waiters[0].wait([&] { return !mailboxes[worker].is_full(); });
      EXPECT_EQ(results[worker], round);
    }
  };
  const auto work = [&](int thread) {
    waiters[thread].wait([&] { return mailboxes[thread].is_full(); });
    results[thread] = mailboxes[thread].job();
    mailboxes[thread].finish();
    waiters[0].wake();
  };
  run_threads([&](int thread) {
    for (int round = 1; round <= rounds; ++round) thread == 0 ? lead(round) : work(thread);
  });
}

/// A small scheduler: a job splits its range until one number is left, and idle threads steal or sleep.
class Scheduler {
 public:
  void sum_below(int end) {
    left_ = end;
    spawn(workers_[0], 0, end);
    run_threads([&](int thread) { work(workers_[thread]); });
    long sum = 0;
    for (const Worker& worker : workers_) sum += worker.sum;
    EXPECT_EQ(sum, long{end} * (end - 1) / 2);
  }

 private:
  struct Job {
    int begin;
    int end;
    Slabs* home;
  };
  using Jobs = Deque<Job, 4>;
  struct Worker {
    Jobs jobs;
    Slabs slabs;
    Waiter waiter;
    long sum = 0;
  };
  static constexpr Slabs::SizeClass kJobSize = Slabs::class_of(sizeof(Job));

  void spawn(Worker& self, int begin, int end) {
    self.jobs.push(new (self.slabs.allocate(kJobSize)) Job{begin, end, &self.slabs});
    full_fence();
    idle_.wake_one();
  }

  void run(Worker& self, Job* job) {
    auto [begin, end, home] = *job;
    self.slabs.free(job, kJobSize, *home);
    for (; end - begin > 1; end = begin + (end - begin) / 2) spawn(self, begin + (end - begin) / 2, end);
    self.sum += begin;
    if (left_.fetch_sub(1, std::memory_order_relaxed) != 1) return;
    full_fence();
    finished_.wake_all();
  }

  void work(Worker& self) {
    const auto is_over = [&] { return left_.load(std::memory_order_relaxed) == 0; };
    const auto has_jobs = [](const Worker& worker) { return worker.jobs.may_have_items(); };
    while (!is_over()) {
      while (Job* job = self.jobs.pop(0)) run(self, job);
      for (Worker& victim : workers_) {
        Job* loot[Jobs::kMostStolen];
        const std::uint32_t count =
            victim.jobs.steal(loot, Jobs::kMostStolen, [](const Job& job) { return job.begin % 7 != 3; });
        for (std::uint32_t index = 0; index < count; ++index) run(self, loot[index]);
      }
      self.waiter.sleep_unless([&] { return is_over() || std::ranges::any_of(workers_, has_jobs); },
                               {.event = &finished_, .work = &idle_});
    }
  }

  Worker workers_[kThreads];
  WaitList idle_;
  WaitList finished_;
  std::atomic<int> left_ = 0;  // Relaxed, so that it adds no ordering to that of the types under test.
};

}  // namespace

int main(int argc, char** argv) {
  const int scale = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 1;
  if (scale == 0) {
    count_together(1000, /*locked=*/false);
    return 0;
  }
  // Straight to sleep, and then with a spin so short that the two ways mix.
  for (const int awake_ns : {0, 20'000}) {
    spin_policy.awake_ns = awake_ns;
    count_together(5000 * scale, /*locked=*/true);
    meet<8>(1000 * scale);
    meet<2>(1000 * scale);
    fork_and_join(1000 * scale);
    Scheduler().sum_below(50'000 * scale + 1);
  }
}
