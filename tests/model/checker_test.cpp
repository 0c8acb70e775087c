// The checker against the classic litmus tests: it must find each weak outcome that C++ allows, and no other.

#include "model/checker.hpp"

#include <gtest/gtest.h>

#include "sync/platform.hpp"

namespace heddle::model {
namespace {

using sync::Atomic;
using sync::Plain;

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;
constexpr auto kSequential = std::memory_order_seq_cst;

/// The first words of the failure, or "passes".
std::string outcome(FunctionRef<void()> scenario) {
  const std::string failure = explore(scenario, {.preemptions = 3}).failure;
  return failure.empty() ? "passes" : failure.substr(0, failure.find(':'));
}

struct Side {
  std::memory_order store;
  bool fence;
  std::memory_order load;
};

std::string store_buffering(Side first, Side second) {
  return outcome([&] {
    Atomic<int> flags[2];
    int seen[2] = {};
    run_threads(2, [&](int thread) {
      const Side& side = thread == 0 ? first : second;
      flags[thread].store(1, side.store);
      if (side.fence) sync::full_fence();
      seen[thread] = flags[1 - thread].load(side.load);
    });
    require(seen[0] + seen[1] > 0, "one sees the other");
  });
}

TEST(Checker, StoreBufferingNeedsSequentialConsistencyOnBothSides) {
  constexpr Side kAccesses{kSequential, false, kSequential};
  constexpr Side kFence{kRelaxed, true, kRelaxed};
  EXPECT_EQ(store_buffering(kAccesses, kAccesses), "passes");
  EXPECT_EQ(store_buffering(kFence, kFence), "passes");
  EXPECT_EQ(store_buffering(kFence, kAccesses), "passes");
  for (const Side strong : {kAccesses, kFence}) {
    EXPECT_EQ(store_buffering(strong, {kRelease, false, kSequential}), "not so");
    EXPECT_EQ(store_buffering(strong, {kSequential, false, kAcquire}), "not so");
  }
}

std::string message_passing(Side writer, Side reader) {
  return outcome([&] {
    Plain<int> data;
    Atomic<int> flag;
    run_threads(3, [&](int thread) {
      if (thread == 0) {
        data = 1;
        if (writer.fence) sync::full_fence();
        flag.store(1, writer.store);
      } else if (thread == 1) {
        flag.fetch_add(2, kRelaxed);  // Must not break the release sequence.
      } else if (flag.load(reader.load) % 2 == 1) {
        if (reader.fence) sync::full_fence();
        require(data == 1, "the data arrived");
      }
    });
  });
}

TEST(Checker, MessagePassingNeedsAReleaseAndAnAcquire) {
  constexpr Side kOrdered{kRelease, false, kAcquire};
  constexpr Side kFence{kRelaxed, true, kRelaxed};
  constexpr Side kUnordered{kRelaxed, false, kRelaxed};
  EXPECT_EQ(message_passing(kOrdered, kOrdered), "passes");
  EXPECT_EQ(message_passing(kFence, kFence), "passes");
  EXPECT_EQ(message_passing(kUnordered, kOrdered), "data race");
  EXPECT_EQ(message_passing(kOrdered, kUnordered), "data race");
}

std::string independent_reads(std::memory_order store, std::memory_order load) {
  return outcome([&] {
    Atomic<int> flags[2];
    int saw_own_first = 0;
    run_threads(4, [&](int thread) {
      if (thread < 2) {
        flags[thread].store(1, store);
      } else if (flags[thread - 2].load(load) == 1 && flags[3 - thread].load(load) == 0) {
        ++saw_own_first;
      }
    });
    require(saw_own_first < 2, "the readers agree");
  });
}

TEST(Checker, ReadersAgreeOnlyUnderSequentialConsistency) {
  EXPECT_EQ(independent_reads(kSequential, kSequential), "passes");
  EXPECT_EQ(independent_reads(kRelease, kAcquire), "not so");
}

TEST(Checker, RelaxedLoadsNeverGoBack) {
  const auto scenario = [] {
    Atomic<int> counter;
    run_threads(2, [&](int) {
      counter.fetch_add(1, kRelaxed);
      const int first = counter.load(kRelaxed);
      require(first >= 1 && counter.load(kRelaxed) >= first, "the counter only rises");
    });
    require(counter.load(kRelaxed) == 2, "no update is lost");
  };
  EXPECT_EQ(outcome(scenario), "passes");
}

TEST(Checker, FindsAWakeUpThatCameTooEarly) {
  const auto scenario = [] {
    sync::FutexWord word;
    run_threads(2, [&](int thread) {
      if (thread == 0) {
        sync::futex_wake_one(word);
        word.store(1, kSequential);
      } else {
        sync::futex_wait(word, 0);
      }
    });
  };
  EXPECT_EQ(outcome(scenario), "lost wake-up");
}

TEST(Checker, FindsASpinWithNoEnd) {
  const auto scenario = [] {
    Atomic<int> flag;
    run_threads(2, [&](int) {
      while (flag.load(kAcquire) == 0) sync::relax_processor();
    });
  };
  EXPECT_EQ(outcome(scenario), "livelock");
}

}  // namespace
}  // namespace heddle::model
