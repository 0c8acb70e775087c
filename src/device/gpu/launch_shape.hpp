#pragma once

#include <cstdint>

#include "device/device.hpp"
#include "device/gpu/abi.hpp"

namespace heddle::device::gpu {

/// What a device can do with one kernel.
struct KernelLimits {
  std::uint32_t max_threads = kMaxTeamSize;    ///< In a team.
  std::uint32_t resident_threads = 0;          ///< How many keep the whole device busy.
  std::uint32_t max_chosen_teams = INT32_MAX;  ///< When the program leaves the number open.
  bool needs_main_warp = false;                ///< LLVM's device runtime sets a warp of a generic kernel aside.
};

struct Shape {
  std::uint32_t teams;
  std::uint32_t threads;
  std::uint32_t dynamic_shared_bytes;
};

Shape choose_shape(const Launch& launch, const KernelEnvironment& kernel, const KernelLimits& limits);

}  // namespace heddle::device::gpu
