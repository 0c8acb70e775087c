#pragma once

#include "state.hpp"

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

inline void wait_for_team() {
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

}  // namespace heddle::gpu
