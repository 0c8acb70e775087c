// The protocols of src/sync under the model checker. Each test also weakens every ordering of its protocol in turn, and
// expects a failure: that shows both that the ordering is needed and that the scenarios can tell.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <utility>

#include "model/checker.hpp"
#include "sync/barrier.hpp"
#include "sync/deque.hpp"
#include "sync/mailbox.hpp"
#include "sync/mutex.hpp"
#include "sync/range.hpp"
#include "sync/read_mostly_lock.hpp"
#include "sync/waiter.hpp"

namespace heddle::sync {
namespace {

using model::require;
using model::run_threads;

/// Does not poll first: the other threads would finish meanwhile, and no scenario would reach the sleep.
struct Sleeper : Waiter {
  Sleeper() { history().polls = 0; }
};

struct Scenario {
  const char* name;
  model::Bounds bounds;
  std::function<void()> run;
  bool spins = false;  ///< Otherwise a thread that must wait goes straight to sleep.
};

model::Verdict explore(const Scenario& scenario, const std::optional<Site>& weakened = {}) {
  spin_policy.awake_ns = scenario.spins ? 1 : 0;
  model::Bounds bounds = scenario.bounds;
  if (const char* more = std::getenv("MODEL_EXTRA_PREEMPTIONS")) bounds.preemptions += std::stoi(more);
  return model::explore(scenario.run, bounds, weakened);
}

/// `files` are those of the protocol that ask for an ordering. Those in the function `beyond_model` are not weakened.
void check_protocol(const std::vector<std::string_view>& files, const std::vector<Scenario>& scenarios,
                    std::string_view beyond_model = {}) {
  std::set<Site> sites;
  for (const Scenario& scenario : scenarios) {
    model::Verdict verdict = explore(scenario);
    ASSERT_TRUE(verdict.failure.empty()) << scenario.name << ": " << verdict.failure;
    std::cout << scenario.name << ": " << verdict.executions << " executions pass\n";
    sites.merge(verdict.ordered_sites);
  }
  std::erase_if(sites, [&](const Site& site) {
    const auto is_its_file = [&](std::string_view file) { return std::string_view(site.file).ends_with(file); };
    return std::ranges::none_of(files, is_its_file) || site.function == beyond_model;
  });
  ASSERT_EQ(sites.empty(), files.empty());
  for (const Site& site : sites) {
    std::string failure;
    for (auto scenario = scenarios.begin(); failure.empty() && scenario != scenarios.end(); ++scenario) {
      failure = explore(*scenario, site).failure;
    }
    EXPECT_FALSE(failure.empty()) << site.text() << " is stronger than it need be, or lacks a scenario";
    std::cout << "weakening " << site.text() << " gives: " << failure.substr(0, failure.find('\n')) << "\n";
  }
}

void take_turns(int threads, int turns) {
  Mutex mutex;
  Plain<int> entries;
  run_threads(threads, [&](int) {
    for (int turn = 0; turn < turns; ++turn) {
      const std::lock_guard lock(mutex);
      entries = entries + 1;
    }
  });
  require(entries == threads * turns, "every turn counts");
}

void hold_until_others_sleep() {
  Mutex mutex;
  Plain<int> entries;
  mutex.lock();
  run_threads(3, [&](int thread) {
    if (thread == 0) {
      model::let_others_settle();
    } else if (!mutex.try_lock()) {
      mutex.lock();
    }
    entries = entries + 1;
    mutex.unlock();
  });
}

void inherit_from_an_earlier_era() {
  Mutex mutex;
  Plain<int> entries;
  mutex.lock();
  run_threads(3, [&](int) {
    mutex.lock(Mutex::after(Mutex::Era::kFirst));
    entries = entries + 1;
    mutex.unlock();
  });
}

TEST(Model, Mutex) {
  check_protocol({"mutex.hpp", "mutex.cpp"},
                 {
                     {"two threads lock three times", {4, 2}, [] { take_turns(2, 3); }},
                     {"three threads lock twice", {3, 1}, [] { take_turns(3, 2); }},
                     {"three threads spin for the lock", {2, 2}, [] { take_turns(3, 2); }, true},
                     {"spinners fall asleep", {1, 1}, hold_until_others_sleep, true},
                     {"a lock is inherited", {3, 1}, inherit_from_an_earlier_era},
                 });
}

void read_and_write(int readers, int writers, int turns) {
  ReadMostlyLock lock;
  Plain<int> writes;
  run_threads(readers + writers, [&](int thread) {
    for (int turn = 0; turn < turns; ++turn) {
      if (thread < readers) {
        const ReadMostlyLock::Reader reader(lock);
        require(writes <= writers * turns, "the reader sees a count that there was");
      } else {
        const std::lock_guard writer(lock);
        writes = writes + 1;
      }
    }
  });
  require(writes == writers * turns, "every write counts");
}

TEST(Model, ReadMostlyLock) {
  // An acquire would do for the load in `own_slot` if the single order of sequentially consistent operations always
  // followed the schedule, as it does here. C++20 does not promise that.
  check_protocol({"read_mostly_lock.hpp", "read_mostly_lock.cpp"},
                 {
                     {"a reader and a writer, twice", {3, 2}, [] { read_and_write(1, 1, 2); }},
                     {"two readers and a writer", {3, 2}, [] { read_and_write(2, 1, 1); }},
                     {"a reader and two writers", {3, 1}, [] { read_and_write(1, 2, 1); }},
                 },
                 "own_slot");
}

/// A primary thread hands jobs to workers and waits for their results.
void fork_and_join(int workers, int rounds) {
  struct Member {
    Sleeper waiter;
    Mailbox<int> mailbox;
    Plain<int> result;
  } team[3];
  run_threads(workers + 1, [&](int thread) {
    Member& self = team[thread];
    for (int round = 1; round <= rounds; ++round) {
      if (thread != 0) {
        self.waiter.wait([&] { return self.mailbox.is_full(); });
        self.result = self.mailbox.job();
        self.mailbox.finish();
        team[0].waiter.wake();
        continue;
      }
      for (int worker = 1; worker <= workers; ++worker) team[worker].mailbox.post(round);
      full_fence();
      for (int worker = 1; worker <= workers; ++worker) team[worker].waiter.wake();
      for (int worker = 1; worker <= workers; ++worker) {
        self.waiter.wait([&] { return !team[worker].mailbox.is_full(); });
        require(team[worker].result == round, "the worker did this round's job");
      }
    }
  });
}

void announce_to_all() {
  Sleeper waiters[2];
  WaitList list;
  Atomic<bool> happened;
  run_threads(3, [&](int thread) {
    if (thread < 2) return waiters[thread].wait([&] { return happened.load(std::memory_order_relaxed); }, &list);
    happened.store(true, std::memory_order_seq_cst);
    list.wake_all();
  });
}

/// Each item wakes one of two sleepers, and each of those takes one item.
void offer_work(WaitList::End end) {
  Sleeper waiters[2];
  WaitList idle;
  Atomic<int> offered;
  Atomic<int> taken;
  run_threads(3, [&](int thread) {
    if (thread == 2) {
      for (int items = 1; items <= 2; ++items) {
        offered.store(items, std::memory_order_relaxed);
        full_fence();
        idle.wake_one();
      }
      return;
    }
    int next = 0;
    const auto has_work = [&] { return next < offered.load(std::memory_order_relaxed); };
    do {
      while (!has_work()) waiters[thread].sleep_unless(has_work, {.work = &idle, .work_end = end});
    } while (!taken.compare_exchange_strong(next, next + 1, std::memory_order_relaxed));
  });
}

/// A wake-up that is meant for one thread is used up, so that thread must see the reason at its first look.
void wake_for_a_reason() {
  Sleeper waiter;
  Atomic<bool> reason;
  bool woke = false;
  bool saw = false;
  run_threads(2, [&](int thread) {
    const auto look = [&] { return reason.load(std::memory_order_relaxed); };
    if (thread == 0) {
      waiter.sleep_unless(look, {});
      saw = look();
    } else {
      reason.store(true, std::memory_order_seq_cst);
      woke = waiter.wake();
    }
  });
  require(saw || !woke, "the woken thread sees why");
}

TEST(Model, SleepAndWake) {
  check_protocol({"waiter.hpp", "waiter.cpp", "mailbox.hpp"},
                 {
                     {"a sleeper is woken by name", {4, 4}, wake_for_a_reason},
                     {"one worker gets two jobs", {3, 2}, [] { fork_and_join(1, 2); }},
                     {"an event wakes two sleepers", {2, 1}, announce_to_all},
                     {"two workers get two jobs", {1, 1}, [] { fork_and_join(2, 2); }},
                     {"work wakes the latest sleeper", {2, 1}, [] { offer_work(WaitList::End::kFront); }},
                     {"work wakes the earliest sleeper", {2, 1}, [] { offer_work(WaitList::End::kBack); }},
                 });
}

/// In each round every thread writes, and after the barrier reads what all the others wrote.
template <std::uint32_t kFanIn>
void meet(int threads, int rounds) {
  Barrier<kFanIn> barrier;
  barrier.reset(threads);
  Sleeper waiters[4];
  Plain<int> written[2][4];
  Plain<int> winners[2];
  run_threads(threads, [&](int thread) {
    typename Barrier<kFanIn>::Turns turns;
    for (int round = 0; round < rounds; ++round) {
      written[round][thread] = 1;
      if (barrier.claim(turns)) winners[round] = winners[round] + 1;
      barrier.pass(thread, round, [&](auto ready, WaitList& sleepers) {
        waiters[thread].wait(ready, &sleepers);
        return true;
      });
      for (int other = 0; other < threads; ++other) require(written[round][other] == 1, "all have arrived");
      require(winners[round] == 1, "one thread claimed the turn");
    }
  });
}

TEST(Model, Barrier) {
  check_protocol({"barrier.hpp"}, {
                                      {"two threads meet twice", {2, 2}, [] { meet<8>(2, 2); }},
                                      {"three threads meet twice", {1, 1}, [] { meet<8>(3, 2); }},
                                      {"three threads meet twice in a tree", {1, 2}, [] { meet<2>(3, 2); }},
                                      {"four threads meet in a tree", {1, 1}, [] { meet<2>(4, 1); }},
                                  });
}

/// The owner follows a script, in which '+' pushes and '-' pops, and then empties the deque. Each thief tries `steals`
/// times, and refuses the item numbered `unwanted`.
template <std::uint32_t kBatch>
void share_items(std::string_view script, int thieves, int steals, int unwanted = -1) {
  struct Item {
    Plain<int> number;
    Plain<int> runs;
  } items[8];
  Deque<Item, kBatch> deque;
  const auto run = [](Item* item) {
    if (item != nullptr) item->runs = item->runs + 1;
    return item != nullptr;
  };
  int pushed = 0;
  run_threads(thieves + 1, [&](int thread) {
    if (thread == 0) {
      for (const char step : script) {
        if (step == '-') {
          run(deque.pop(0));
        } else {
          items[pushed].number = pushed;
          deque.push(&items[pushed++]);
        }
      }
      while (run(deque.pop(0))) continue;
      return;
    }
    for (int attempt = 0; attempt < steals; ++attempt) {
      Item* loot[kBatch];
      std::for_each_n(loot, deque.steal(loot, kBatch, [&](const Item& item) { return item.number != unwanted; }), run);
    }
  });
  for (int index = 0; index < pushed; ++index) require(items[index].runs == 1, "each item ran once");
}

TEST(Model, Deque) {
  check_protocol({"deque.hpp"},
                 {
                     {"owner and thief want the last item", {4, 2}, [] { share_items<2>("+-+", 1, 2); }},
                     {"a thief takes batches", {3, 2}, [] { share_items<2>("++++-+", 1, 2); }},
                     {"a thief puts an item back", {3, 2}, [] { share_items<2>("+++", 1, 2, 1); }},
                     {"slots are used again", {3, 1}, [] { share_items<1>("+++++++", 1, 4); }},
                     {"two thieves", {2, 2}, [] { share_items<2>("+++", 2, 1); }},
                     {"two thieves, while the deque grows", {2, 1}, [] { share_items<1>("+++-++", 2, 2); }},
                 });
}

/// A dynamic loop: each thread takes numbers from its own range, and then steals until all look empty.
void share_numbers(int threads, std::uint32_t each) {
  StealableRange ranges[3];
  Plain<int> runs[12];
  const auto initial = [&](int thread) { return StealableRange::Run{thread * each, (thread + 1) * each}; };
  run_threads(threads, [&](int thread) {
    for (bool has_work = true; std::exchange(has_work, false);) {
      for (std::uint32_t number = 0; ranges[thread].take(initial(thread), number);) runs[number] = runs[number] + 1;
      for (int distance = 1; distance < threads && !has_work; ++distance) {
        const int victim = (thread + distance) % threads;
        const std::optional<StealableRange::Run> loot = ranges[victim].steal(initial(victim));
        if (!loot) continue;
        ranges[thread].refill(initial(thread), {loot->begin + 1, loot->end});
        runs[loot->begin] = runs[loot->begin] + 1;
        has_work = true;
      }
    }
  });
  for (std::uint32_t number = 0; number < threads * each; ++number) require(runs[number] == 1, "each number ran once");
}

TEST(Model, StealableRange) {
  check_protocol({}, {
                         {"two threads share a loop", {3, 2}, [] { share_numbers(2, 4); }},
                         {"three threads share a loop", {2, 1}, [] { share_numbers(3, 2); }},
                     });
}

}  // namespace
}  // namespace heddle::sync
