#pragma once

#include "cancellation.hpp"

namespace heddle::gpu {

/// Where all threads of the block meet: around parallel regions and guarded code.
inline void wait_for_block() { hardware::wait_for_block(hardware::Barrier::kRegion); }

/// A barrier for a team that ends in the middle of a warp. The hardware's would wait for that warp's idle lanes too.
/// Invariant: `arrived` is zero whenever no thread is in `wait`.
struct RaggedBarrier {
  uint32_t arrived;
  uint32_t phase;

  static bool needed_for(uint32_t team_size) { return team_size != hardware::threads() && team_size % kWarpSize != 0; }

  void wait(uint32_t team_size) {
    const uint32_t next = hardware::load(phase) + 1;
    hardware::fence<hardware::kBlock>();  // Releases to the last thread's `publish`.
    if (hardware::fetch_add(arrived, 1U) == team_size - 1) {
      hardware::store(arrived, 0U);
      hardware::publish<hardware::kBlock>(phase, next);
    } else {
      hardware::await<hardware::kBlock>(phase, next);
    }
  }
};

/// Thread 0 calls this before a team of `size` starts.
inline void prepare_barrier(uint32_t size) {
  if (RaggedBarrier::needed_for(size)) hardware::shared<RaggedBarrier>() = {};
}

/// The lanes of the caller's warp that are among the block's first `count` threads.
inline uint32_t lanes_below(uint32_t count) {
  const uint32_t in_warp = count - hardware::thread() / kWarpSize * kWarpSize;
  return in_warp >= kWarpSize ? ~0U : (1U << in_warp) - 1;
}

inline void meet_team() {
  const uint32_t count = context().team_size();
  if (count == hardware::threads()) {
    hardware::wait_for_block(hardware::Barrier::kTeam);
  } else if (count == 1) {
    return;
  } else if (RaggedBarrier::needed_for(count)) {
    hardware::shared<RaggedBarrier>().wait(count);
  } else {
    hardware::wait_for_warps(hardware::Barrier::kTeam, count);
  }
}

/// All threads of a team that `can_cancel` get the same answer.
[[gnu::noinline]] inline Roll call_roll(Errand errand) {
  Roll& roll = team_roll();
  hardware::fetch_add(roll.present[errand], 1U);
  meet_team();
  const Roll found = roll;
  meet_team();
  if (hardware::thread() == 0) {
    roll = {};
    if (found.present[kLeaving] != context().team_size()) roll.region_cancelled = found.region_cancelled;
  }
  meet_team();
  return found;
}

inline bool calls_roll() { return can_cancel() && context().team_size() > 1; }

inline void wait_for_team() {
  if (!calls_roll()) return meet_team();
  // The threads that leave a cancelled loop skip its reduction, and so are one meeting ahead of those that do not.
  while (call_roll(kAtBarrier).present[kReducing] != 0) {
  }
}

/// False if a cancellation kept some thread away, so that shuffles would wait for ever.
inline bool whole_team_reduces() {
  return !calls_roll() || call_roll(kReducing).present[kReducing] == context().team_size();
}

/// Each thread of a region calls this at its end.
inline void leave_team() {
  while (calls_roll() && call_roll(kLeaving).present[kLeaving] != context().team_size()) {
  }
}

}  // namespace heddle::gpu
