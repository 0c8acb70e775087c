#include "core/team/implicit_task.hpp"

#include "config/places.hpp"
#include "config/settings.hpp"
#include "core/team/affinity.hpp"
#include "core/team/affinity_display.hpp"
#include "core/team/barrier.hpp"

namespace heddle::core {

void join_generation(Member& member) {
  constexpr int kPhaseBitsInGeneration = 40;
  constexpr std::uint32_t kMostOnProcessor = 4;
  member.generation = member.team->generation.load(std::memory_order_relaxed);
  member.seats = member.team->seats();
  member.is_crowded = member.team_size() > kMostOnProcessor * config::settings().usable_processors;
  member.phase = std::uint64_t{member.generation} << kPhaseBitsInGeneration;
  member.singles = {};
  member.barriers = member.victim_distance = 0;
}

void introduce_implicit_task(Thread& thread, Member& member) {
  const Team& team = *member.team;
  if (member.team_size() > 1) {
    member.placement = config::place_thread(team.primary_placement, team.binding, member.team_size(), member.index);
  }
  // A thread that only asks questions keeps its mask.
  if (team.region.level > 0) move_to_place(thread, member.placement.place);
  if (team.carries_league) return;
  if (team.region.level > 0) display_affinity_if_changed(thread);
  events::emit(&events::Listener::implicit_task, events::Edge::kBegin);
}

void conclude_implicit_task(Thread& thread, Member& member) {
  const Team& team = *member.team;
  if (team.carries_league) return;
  if (team.region.level > 0 || team.region.group->league != nullptr) {
    pass_barrier(thread, events::Wait::kRegionBarrier, member.index == 0 ? team.caller : CodeAddress{});
  }
  complete_descendants(thread, member);
  // The barrier did not wait for the others' tasks, and none may run on this thread after its implicit task.
  if (team.is_interrupted()) await_members_below(thread, member);
  events::emit(&events::Listener::implicit_task, events::Edge::kEnd);
}

}  // namespace heddle::core
