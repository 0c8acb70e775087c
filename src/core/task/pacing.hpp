#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/compiler.hpp"
#include "core/task/task.hpp"

namespace heddle::core {

/// Decides whether a thread's deque holds enough, so that a new task had better run at once.
///
/// A few tasks are enough while nobody wants them. But whenever the deque runs dry or is stolen from, the next
/// `kPlenty` are all deferred. So a handful of long tasks spreads over the team, and a small program whose tasks wait
/// for their creator works.
class DeferralPacing {
 public:
  static constexpr std::int64_t kPlenty = 256;

  HEDDLE_INLINE bool has_enough(const TaskDeque& deque) {
    const TaskDeque::Position top = deque.top();
    const auto size = static_cast<std::int64_t>(deque.bottom() - top);
    if (top != seen_top_ || size <= 0) {
      seen_top_ = top;
      allowance_ = kPlenty;
    }
    if (allowance_ == 0) return size >= kFew;
    if (size >= kPlenty) return true;
    --allowance_;
    return false;
  }

 private:
  static constexpr std::int64_t kFew = 3;

  TaskDeque::Position seen_top_ = 0;
  std::int64_t allowance_ = kPlenty;
};

/// Holds a thief back while its loot is so small that moving it costs the victim more than running it would.
class TheftPacing {
 public:
  /// `bytes` is the size of one task's data.
  void stole(std::uint32_t tasks, std::uint32_t bytes, std::uint64_t now_ns) {
    const std::uint64_t cost_ns = kStealNs + tasks * (kTaskNs + bytes / kBytesInNanosecond);
    worthwhile_from_ = now_ns + cost_ns;
    longest_rest_ =
        static_cast<std::uint32_t>(std::clamp(cost_ns / kNanosecondsForPoll, kUsualLongestRest, kLongestRest));
  }

  bool has_loot_to_judge() const { return worthwhile_from_ != 0; }

  /// When the loot is used up: how many polls to leave out before the next attempt.
  std::uint32_t judge_loot(std::uint64_t now_ns) {
    rest_ = now_ns < worthwhile_from_ ? std::min(rest_ * 2 + kShortestRest, longest_rest_) : 0;
    if (rest_ == 0) {
      nap_ns_ = 0;
      owes_nap_ = false;
    }
    worthwhile_from_ = 0;
    return rest_;
  }

  void was_woken_for_tasks() { owes_nap_ = true; }

  /// Waking a thief costs its victim a system call. So one that was woken and found nothing worthwhile first sleeps
  /// for this long where nobody wakes it for a task. Zero if it need not.
  std::uint32_t take_nap_ns() {
    if (!std::exchange(owes_nap_, false)) return 0;
    return nap_ns_ = std::min(nap_ns_ * 2 + kShortestNapNs, kLongestNapNs);
  }

 private:
  // About what the cache misses of a steal, and of each task in it, cost.
  static constexpr std::uint64_t kStealNs = 1000;
  static constexpr std::uint64_t kTaskNs = 100;
  static constexpr std::uint64_t kBytesInNanosecond = 4;
  static constexpr std::uint32_t kShortestRest = 16;
  // A poll takes about 25 ns, so this rests for a few times what the loot cost.
  static constexpr std::uint64_t kNanosecondsForPoll = 6;
  static constexpr std::uint64_t kUsualLongestRest = 512;
  static constexpr std::uint64_t kLongestRest = 8192;
  static constexpr std::uint32_t kShortestNapNs = 20'000;
  static constexpr std::uint32_t kLongestNapNs = 1'000'000;

  std::uint64_t worthwhile_from_ = 0;
  std::uint32_t rest_ = 0;
  std::uint32_t longest_rest_ = 0;
  std::uint32_t nap_ns_ = 0;
  bool owes_nap_ = false;
};

}  // namespace heddle::core
