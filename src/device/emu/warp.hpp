#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "device/emu/kernel_abi.hpp"

namespace heddle::device::emu {

/// One bit for each lane of a warp, or for each warp of a team.
using Mask = std::uint32_t;

/// What memory and lanes that nobody wrote hold, so that code which counts on zeros fails here as it may on a GPU.
inline constexpr std::uint8_t kGarbageByte = 0xcd;

constexpr Mask bit(std::uint32_t index) { return Mask{1} << index; }
constexpr Mask first_bits(std::uint32_t count) { return count >= kWarpSize ? ~Mask{0} : bit(count) - 1; }
constexpr std::uint32_t lowest(Mask mask) { return static_cast<std::uint32_t>(std::countr_zero(mask)); }

template <typename Visit>
void for_each_bit(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(lowest(mask));
}

/// Which of 32 threads can run, and what the others wait for. It does no switching: that is the team's job.
/// Invariant: a live lane is either the one running, or in exactly one of `ready`, `yielded`, `meeting`, `converging`
/// and `at_barrier`.
struct Warp {
  struct Lane {
    std::uint64_t value;  ///< What it brings to a meeting, or the place where it converges.
    std::uint64_t result;
    Mask members;
    WarpOperation operation;
    std::uint32_t source;
  };

  void reset(Mask existing);

  /// `lane` waits until all live members ask for the same operation with the same members.
  void meet(std::uint32_t lane, WarpOperation operation, Mask members, std::uint64_t value, std::uint32_t source) {
    lanes[lane] = {.value = value, .members = members, .operation = operation, .source = source};
    meeting |= bit(lane);
    if ((members & live & ~meeting) == 0) try_to_end_meeting(lane);
  }

  void try_to_end_meeting(std::uint32_t lane);

  /// For when no lane is ready: the converging lanes at one place become each other's active mask.
  void end_convergence();

  Mask live;  ///< Lanes that exist and have not exited.
  Mask started;
  Mask ready;
  Mask yielded;  ///< Ready again once the other warps have had a turn.
  Mask meeting;
  Mask converging;
  std::array<Mask, kBarriers> at_barrier;
  std::array<Lane, kWarpSize> lanes;
};

}  // namespace heddle::device::emu
