// The handles of allocators and memory spaces. GCC's and LLVM's numbers differ but do not collide, so one reading
// serves both: 0, LLVM 22's null space, is the default space of GCC and of older LLVMs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/memory/allocator.hpp"

namespace heddle::abi {

using AllocatorHandle = std::uintptr_t;
using SpaceHandle = std::uintptr_t;

inline constexpr AllocatorHandle kNullAllocator = 0;
inline constexpr SpaceHandle kNullSpace = 0;

/// `omp_alloctrait_t`.
struct AllocatorTrait {
  int key;
  std::uintptr_t value;
};

/// Who can reach the memory of a space.
enum class Reach : std::uint8_t { kHost, kHostPinnedForDevice, kHostAndDevice, kDevice };

struct Space {
  config::MemorySpace kind = config::MemorySpace::kDefault;
  Reach reach = Reach::kHost;
  std::optional<int> device;  ///< Empty for the default device.
};

std::optional<Space> space_for(SpaceHandle handle);

/// Also serves as the handle of the space's allocator with all the default traits.
SpaceHandle handle_of(const Space& space);

/// The null handle gives the current task's default allocator. A handle that is none ends the program.
core::Allocator& allocator_for(AllocatorHandle handle);

/// The null handle if the space or a trait is invalid.
AllocatorHandle create_allocator(SpaceHandle space_handle, std::span<const AllocatorTrait> list);
void destroy_allocator(AllocatorHandle handle);

}  // namespace heddle::abi
