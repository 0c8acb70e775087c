#pragma once

#include <cstddef>
#include <cstdint>

#include "config/controls.hpp"

namespace heddle::config {

/// Numbered like GCC's `omp_memspace_handle_t`.
enum class MemorySpace : std::uint8_t { kDefault, kLargeCapacity, kConstant, kHighBandwidth, kLowLatency };

enum class Fallback : std::uint8_t { kDefaultMemory, kNull, kAbort, kAllocator };

/// How a block is spread over NUMA nodes.
enum class Partition : std::uint8_t { kEnvironment, kNearest, kBlocked, kInterleaved };

/// The handle of the allocator that OMP_ALLOCATOR describes, when it does not name a predefined one.
inline constexpr std::uintptr_t kEnvironmentAllocator = 1000;

/// The traits that make a difference. Every allocator serves all threads at once, whatever its access and hint.
struct AllocatorTraits {
  MemorySpace space = MemorySpace::kDefault;
  Partition partition = Partition::kEnvironment;
  Fallback fallback = Fallback::kDefaultMemory;
  bool pinned = false;
  std::size_t alignment = 1;
  std::size_t pool_size = SIZE_MAX;
  std::uintptr_t fallback_allocator = 0;
};

}  // namespace heddle::config
