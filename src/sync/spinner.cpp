#include "sync/spinner.hpp"

#include <algorithm>
#include <utility>

namespace heddle::sync {
namespace {

constexpr std::uint32_t kFewestPolls = 1;
// A yield that finds nothing else to run returns sooner than this.
constexpr std::uint64_t kContextSwitchNs = 1'500;
constexpr std::uint64_t kTimeSliceNs = 500'000;
constexpr std::uint64_t kShortestAvoidanceNs = 2'000'000;
constexpr std::uint64_t kLongestAvoidanceNs = 500'000'000;

}  // namespace

constinit SpinPolicy spin_policy;

bool Spinner::yield_or_give_up() {
  if (std::exchange(history_.is_drowsy, false)) return false;
  const std::uint64_t now = now_ns();
  if (began_ == 0) began_ = now;
  if (now - began_ >= spin_policy.awake_ns.load(std::memory_order_relaxed)) return false;
  if (now < history_.avoid_yield_until) return false;
  yield_processor();
  learn(now, now_ns());
  polls_left_ = history_.polls;
  return true;
}

void Spinner::learn(std::uint64_t yield_began, std::uint64_t yield_ended) {
  const std::uint64_t lost = yield_ended - yield_began;
  history_.polls = lost < kContextSwitchNs ? std::min(history_.polls * 2, SpinHistory::kMostPolls)
                                           : std::max(history_.polls / 2, kFewestPolls);
  if (lost < kTimeSliceNs) return;
  // A neighbour that is still there straight after the last avoidance is likely to stay.
  const bool again = yield_began < history_.avoid_yield_until + history_.avoid_yield_for;
  history_.avoid_yield_for = again ? std::min(history_.avoid_yield_for * 4, kLongestAvoidanceNs) : kShortestAvoidanceNs;
  history_.avoid_yield_until = yield_ended + history_.avoid_yield_for;
  history_.polls = SpinHistory::kMostPolls / 4;
}

}  // namespace heddle::sync
