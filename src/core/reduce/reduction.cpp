#include "core/reduce/reduction.hpp"

#include "core/lock.hpp"
#include "core/team/waiting.hpp"
#include "sync/tree.hpp"

namespace heddle::core {
namespace {

// Up to this size, taking turns at the originals is quicker than the two signals for each member that a tree needs.
constexpr std::uint32_t kLargestFlatTeam = sync::tree::kFanOut;

// One for all, as programs do let several teams reduce into one variable at once, and other runtimes survive that.
constinit Apart<sync::Mutex> small_teams_mutex;

bool is_one_of_many(const Team& team) { return team.region.active_level > 1 || team.region.group->league != nullptr; }

// Invariant: a member's values stay on its stack from its offer until its parent withdraws the offer.
void combine_along_tree(Thread& thread, const PartialResults& results, CodeAddress caller) {
  Member& member = *thread.member;
  sync::tree::for_each_child(member.index, member.team_size(), [&](std::uint32_t index) {
    const Seat& child = member.seats[index];
    void* values = nullptr;
    // Acquire: pairs with the child's offer.
    idle_until(thread,
               [&] { return (values = child.member->offered_results.load(std::memory_order_acquire)) != nullptr; });
    events::emit(&events::Listener::reduction, events::Edge::kBegin, caller);
    if (values != nullptr) results.combine(results.values, values);
    events::emit(&events::Listener::reduction, events::Edge::kEnd, caller);
    // Releases the reads of the child's values. Sequentially consistent for the wake-up.
    child.member->offered_results.store(nullptr, std::memory_order_seq_cst);
    child.waiter->wake();
  });
  if (member.index == 0) return;
  // Releases the values to the parent. Sequentially consistent for the wake-up.
  member.offered_results.store(results.values, std::memory_order_seq_cst);
  member.seats[sync::tree::parent(member.index)].waiter->wake();
  // Acquire: pairs with the withdrawal.
  idle_until(thread, [&member] { return member.offered_results.load(std::memory_order_acquire) == nullptr; });
}

}  // namespace

ReductionDuty begin_reduction(Thread& thread, const PartialResults& results, CodeAddress caller) {
  Member& member = *thread.member;
  Team& team = *member.team;
  sync::Mutex* mutex = nullptr;
  if (member.team_size() == 1) {
    // The teams of a league do not all run at the same time, so they can only take turns.
    League* league = team.region.group->league;
    if (league != nullptr && team.region.level == 0) mutex = &league->reduction_mutex;
  } else if (member.team_size() > kLargestFlatTeam && !thread.can_cancel) {
    combine_along_tree(thread, results, caller);
    if (member.index != 0) return ReductionDuty::kNothing;
  } else if (is_one_of_many(team) && results.can_update_atomically && !events::attached()) {
    // Over an array, which looks no different here, this takes ten times as long as a lock. A tool could not be told
    // where it ends.
    return ReductionDuty::kUpdateAtomically;
  } else {
    mutex = &small_teams_mutex;
  }
  if (mutex != nullptr) mutex->lock(critical_era());
  member.held_for_reduction = mutex;
  events::emit(&events::Listener::reduction, events::Edge::kBegin, caller);
  return ReductionDuty::kUpdate;
}

}  // namespace heddle::core
