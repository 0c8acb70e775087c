#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/function_ref.hpp"
#include "base/result.hpp"
#include "config/allocator_traits.hpp"

namespace heddle::config {

/// The kinds of unit that hold processors, roughly from the largest down.
enum class Level : std::uint8_t { kSocket, kDie, kNumaDomain, kLastCache, kL3, kL2, kL1, kCore, kThread };
inline constexpr std::size_t kLevelCount = std::to_underlying(Level::kThread) + 1;

struct HardwareThread {
  int processor = 0;   ///< The kernel's number.
  int efficiency = 0;  ///< The rank of its kind of core: 0 for the slowest.
  /// Threads in one unit have the same number here. A level that the machine lacks repeats a neighbour.
  std::array<int, kLevelCount> units{};

  int unit(Level level) const { return units[std::to_underlying(level)]; }
};

/// In the order of a walk over the machine, so that neighbours are adjacent.
using Topology = std::vector<HardwareThread>;

/// What the hwloc module exports as `heddle_topology_module`. hwloc loads its plugins, under a lock of its own, in
/// `walk` and in the first other call, so those belong in `os::between_forks`.
struct TopologyModule {
  /// Visits each hardware thread in the order of `Topology`. False if the machine cannot be examined.
  bool (*walk)(FunctionRef<void(const HardwareThread&)> visit);
  /// Whether some NUMA nodes are of this kind, and others are not.
  bool (*has_memory)(MemorySpace space);
  /// Says where untouched pages are to go. They go elsewhere if those nodes are full.
  void (*place_memory)(void* pages, std::size_t size, MemorySpace space, Partition partition);
};

/// Loads hwloc, which takes milliseconds: only for settings and allocators that need it.
Result<const TopologyModule*> topology_module();

Result<Topology> read_topology();

}  // namespace heddle::config
