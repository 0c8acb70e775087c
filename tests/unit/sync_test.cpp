#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "sync/slabs.hpp"
#include "sync/spinner.hpp"
#include "sync/tree.hpp"

namespace heddle::sync {
namespace {

TEST(Tree, HasTheSameChildrenInBothDirections) {
  for (const std::uint32_t size : {1, 2, 8, 9, 16, 63, 64, 65, 512, 513, 1000}) {
    for (std::uint32_t index = 0; index < size; ++index) {
      std::vector<std::uint32_t> upwards;
      std::vector<std::uint32_t> downwards;
      tree::for_each_child(index, size, [&](std::uint32_t child) { upwards.push_back(child); });
      tree::for_each_child_downwards(index, size, [&](std::uint32_t child) { downwards.push_back(child); });
      std::ranges::reverse(downwards);
      ASSERT_EQ(upwards, downwards) << index << " of " << size;
    }
  }
}

TEST(Slabs, GiveBlocksThatHoldEverySize) {
  static Slabs slabs;
  for (std::size_t size = 1; size <= Slabs::kLargest; ++size) {
    const Slabs::SizeClass size_class = Slabs::class_of(size);
    auto* first = static_cast<std::byte*>(slabs.allocate(size_class));
    auto* second = static_cast<std::byte*>(slabs.allocate(size_class));
    ASSERT_GE(std::abs(first - second), static_cast<std::ptrdiff_t>(size));
    slabs.free(second, size_class);
    slabs.free(first, size_class);
  }
}

constexpr std::uint64_t kMillisecond = 1'000'000;

/// How long a thread with these earlier waits would sleep, if it went to sleep as soon as it began to wait.
std::uint64_t nap_after(std::uint64_t last_ms, std::uint64_t earlier_ms) {
  SpinHistory history{.polls = 0, .long_waits_ns = {last_ms * kMillisecond, earlier_ms * kMillisecond}};
  Spinner spinner(history);
  history.avoid_yield_until = Spinner::kForever;
  EXPECT_FALSE(spinner.pause());
  history.avoid_yield_until = 0;
  return spinner.nap_ns();
}

TEST(Spinner, WakesAheadOnlyOfAWaitThatItCanForesee) {
  EXPECT_EQ(nap_after(0, 0), Spinner::kForever);
  EXPECT_EQ(nap_after(200, 100), Spinner::kForever);
  EXPECT_EQ(nap_after(5000, 5000), Spinner::kForever);
  // A machine that holds this thread up for longer than the wait gets no nap at all.
  std::uint64_t shortest = Spinner::kForever;
  for (int attempt = 0; attempt < 10; ++attempt) shortest = std::min(shortest, nap_after(200, 198));
  EXPECT_LT(shortest, 198 * kMillisecond);

  spin_policy.awake_ns = 1;
  EXPECT_EQ(nap_after(200, 200), Spinner::kForever);
  spin_policy.awake_ns = SpinPolicy::kDefaultAwakeNs;
}

}  // namespace
}  // namespace heddle::sync
