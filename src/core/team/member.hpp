#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "base/compiler.hpp"
#include "config/places.hpp"
#include "core/loop/doacross.hpp"
#include "core/loop/loop.hpp"
#include "core/loop/shared_block.hpp"
#include "core/loop/workshare.hpp"
#include "core/task/pacing.hpp"
#include "core/task/scope.hpp"
#include "core/task/task.hpp"
#include "core/team/job.hpp"
#include "sync/barrier.hpp"
#include "sync/mailbox.hpp"
#include "sync/waiter.hpp"

namespace heddle::core {

class Team;
struct Member;

/// How members find each other, without reading a line that the other one writes.
struct Seat {
  Member* member = nullptr;
  sync::Waiter* waiter = nullptr;
};

/// One thread's place in one team, kept from region to region. It is never freed, so a teammate that is late with a
/// steal or a wake-up touches nothing that is gone.
struct Member {
  Member(Team& its_team, std::uint32_t its_index) : team(&its_team), index(its_index) {
    scope.owner = &implicit_task;
    implicit_task.children = implicit_task.siblings = nullptr;
    implicit_task.scope = &scope;
    implicit_task.floor = 0;
    implicit_task.payload_size = 0;
    implicit_task.traits = {.implicit = true};
    implicit_task.depth = 0;
  }

  std::uint32_t team_size() const { return static_cast<std::uint32_t>(seats.size()); }
  sync::Waiter& waiter() const { return *scope.waiter; }

  // Only the member's own thread uses these.
  Team* const team;
  std::uint32_t index;
  /// The team's `generation` when the member last took its seats and began its counts.
  std::uint32_t generation = 0;
  std::span<const Seat> seats;
  /// Advances at each fork and barrier, in step on all members. A task runs only in the phase that it was made in,
  /// so a member that has not yet noticed the end of one phase cannot steal from the next.
  std::uint64_t phase = 0;
  sync::Barrier<>::Turns singles;
  std::uint32_t barriers = 0;
  config::Placement placement;
  /// Outside any parallel region no barrier is sure to come, so tasks run at once where they can.
  bool runs_tasks_eagerly = false;
  /// The team has several members for each processor. See `await_iteration`.
  bool is_crowded = false;
  DeferralPacing deferral_pacing;
  TheftPacing theft_pacing;
  std::uint32_t victim_distance = 0;
  Loop loop;
  Doacross doacross;
  /// Memory that the compiler asked for along with a worksharing construct.
  SharedBlock construct_block;
  /// For task reductions: a stack, as a `scope` construct may have others inside it.
  std::vector<SharedBlock> reduction_blocks;
  sync::Mutex* held_for_reduction = nullptr;
  Task implicit_task;

  // Teammates use these too.
  Scope scope;
  WorkshareCursor workshares;
  sync::Mailbox<Job> mailbox;
  TaskDeque deque;
  /// The member's partial results, until its parent in the tree has taken them. See reduce/reduction.cpp.
  alignas(kFalseSharingRange) std::atomic<void*> offered_results{nullptr};
  /// One of the lists on which teammates sleep until an iteration is done. See `await_iteration`.
  sync::WaitList iteration_sleepers;
};

}  // namespace heddle::core
