#include "device/gpu/launch_shape.hpp"

#include <algorithm>

#include "base/math.hpp"

namespace heddle::device::gpu {
namespace {

constexpr std::uint32_t kDefaultThreads = 128;
constexpr std::uint64_t kMostTeamsWithoutLoop = 1024;
constexpr std::uint64_t kMostReductionBytes = std::uint64_t{64} << 20;

std::uint32_t choose_threads(const Launch& launch, const KernelEnvironment& kernel, const KernelLimits& limits) {
  const auto compiled_for = static_cast<std::uint32_t>(std::max(kernel.max_threads, 0));
  std::uint32_t threads = launch.thread_limit;
  if (threads == 0) threads = compiled_for != 0 ? compiled_for : kDefaultThreads;
  if (limits.needs_main_warp) threads = std::min(threads, kMaxTeamSize) + kWarpSize;
  return std::min({threads, limits.max_threads, compiled_for != 0 ? compiled_for : kMaxTeamSize});
}

std::uint64_t choose_teams(const Launch& launch, const KernelEnvironment& kernel, const KernelLimits& limits,
                           std::uint32_t threads) {
  if (launch.teams != 0) return launch.teams;

  const std::uint64_t resident = limits.resident_threads / align_up(threads, kWarpSize);
  const bool threads_share_loop = kernel.mode == ExecutionMode::kSpmd || kernel.mode == ExecutionMode::kSpmdNoLoop;
  std::uint64_t teams = threads_share_loop ? divide_rounding_up(launch.trip_count, threads) : launch.trip_count;
  if (launch.trip_count == 0) teams = std::min(resident, kMostTeamsWithoutLoop);
  // Each further team only adds a record that one team must combine at the end.
  if (kernel.reduction_bytes > 0) teams = std::min({teams, resident, kMostReductionBytes / kernel.reduction_bytes});
  if (kernel.max_teams > 0) teams = std::min<std::uint64_t>(teams, kernel.max_teams);
  return std::min<std::uint64_t>(teams, limits.max_chosen_teams);
}

}  // namespace

Shape choose_shape(const Launch& launch, const KernelEnvironment& kernel, const KernelLimits& limits) {
  const std::uint32_t threads = choose_threads(launch, kernel, limits);
  const std::uint64_t teams = std::clamp<std::uint64_t>(choose_teams(launch, kernel, limits, threads), 1, INT32_MAX);
  return {static_cast<std::uint32_t>(teams), threads, launch.dynamic_shared_bytes};
}

}  // namespace heddle::device::gpu
