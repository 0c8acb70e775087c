#pragma once

#include "base/compiler.hpp"
#include "core/task/wait.hpp"
#include "core/team/member.hpp"
#include "core/team/team.hpp"
#include "core/team/waiting.hpp"
#include "core/thread.hpp"
#include "sync/tree.hpp"

/// The steps that the primary and the workers share, from the fork to the join.
namespace heddle::core {

/// Takes the team's present seats, and begins the member's counts afresh.
void join_generation(Member& member);

HEDDLE_INLINE void take_seat(Member& member) {
  if (member.generation != member.team->generation.load(std::memory_order_relaxed)) [[unlikely]]
    join_generation(member);
}

/// The stores to the mailboxes overlap, and one fence serves them all.
HEDDLE_INLINE void post_to_children(const Member& member, const Job& job) {
  const std::span<const Seat> seats = member.seats;
  const std::uint32_t size = member.team_size();
  if (member.index % sync::tree::kFanOut != 0) return;
  const auto post = [&](std::uint32_t child) { seats[child].member->mailbox.post(job); };
  // A flat team has no branch to give a head start, and the upward walk needs no division.
  if (size <= sync::tree::kFanOut) {
    sync::tree::for_each_child(0, size, post);
  } else {
    sync::tree::for_each_child_downwards(member.index, size, post);
  }
  sync::full_fence();  // Pairs with the fence of a worker that goes to sleep.
  sync::tree::for_each_child(member.index, size, [&](std::uint32_t child) { seats[child].waiter->wake(); });
}

/// Binds the thread, shows its affinity and tells tools, as far as each is asked for.
void introduce_implicit_task(Thread& thread, Member& member);
/// Ends the region with a whole barrier, so that tools see every thread finish when the region does.
void conclude_implicit_task(Thread& thread, Member& member);

HEDDLE_INLINE void begin_implicit_task(Thread& thread, Member& member, Task* beneath) {
  const Team& team = *member.team;
  Task& task = member.implicit_task;
  task.beneath = beneath;
  task.controls = &team.region.controls;
  ++member.phase;
  member.workshares.note_barrier();
  member.placement = team.primary_placement;
  thread.member = &member;
  thread.task = &task;
  if (thread.shows_or_sets_affinity || events::attached()) [[unlikely]]
    introduce_implicit_task(thread, member);
}

/// Runs tasks until the members below this one in the tree have left the region.
HEDDLE_INLINE void await_members_below(Thread& thread, Member& member) {
  sync::tree::for_each_child(member.index, member.team_size(), [&](std::uint32_t child) {
    const sync::Mailbox<Job>& mailbox = member.seats[child].member->mailbox;
    idle_until(thread, [&mailbox] { return !mailbox.is_full(); });
  });
}

/// Returns when this member, and all below it in the tree, have finished with all the tasks that descend from them.
HEDDLE_INLINE void end_implicit_task(Thread& thread, Member& member) {
  if (events::attached()) conclude_implicit_task(thread, member);
  complete_descendants(thread, member);
  await_members_below(thread, member);
}

}  // namespace heddle::core
