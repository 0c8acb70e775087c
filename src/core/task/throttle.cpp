#include "core/task/throttle.hpp"

#include "core/task/family.hpp"
#include "core/task/scheduler.hpp"
#include "core/thread.hpp"

namespace heddle::core {
namespace {

constexpr std::int64_t kQuotaForEachMember = 64;

std::uint64_t patience_ns(const Team& team, std::int64_t goal, std::uint8_t doublings) {
  constexpr std::uint64_t kForEvents = 2'000'000;
  constexpr std::uint64_t kAtFirst = 50'000'000;
  constexpr std::uint64_t kLongest = 60'000'000'000;
  constexpr std::uint64_t kGrowth = 6;
  if (team.awaited_events_of_dependent_tasks.load(std::memory_order_relaxed) != 0 ||
      team.other_awaited_events.load(std::memory_order_relaxed) >= goal) {
    return kForEvents;
  }
  std::uint64_t patience = kAtFirst;
  for (; doublings > 0 && patience < kLongest; --doublings) patience *= kGrowth;
  return patience;
}

}  // namespace

void throttle(Thread& thread, Family& family) {
  const Member& member = *thread.member;
  std::uint8_t& doublings = family.quota().doublings;
  const auto quota = [&] { return (kSmallestQuota + kQuotaForEachMember * member.team_size()) << doublings; };
  if (family.incomplete() >= quota()) {
    const std::int64_t goal = quota() / 2;
    // At first it only runs what it can, as that may show that an event is what holds things up.
    for (std::uint64_t patience = 0; family.incomplete() > goal;
         patience = patience_ns(*member.team, goal, doublings)) {
      const std::int64_t before = family.incomplete();
      run_descendants_until(thread, [&] { return family.incomplete() <= goal; }, patience);
      if (patience != 0 && family.incomplete() >= before) {
        ++doublings;
        break;
      }
    }
  }
  family.look_at_quota_after(quota() - family.incomplete());
}

}  // namespace heddle::core
