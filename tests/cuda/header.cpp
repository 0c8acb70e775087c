// Heddle's declarations of the driver agree with NVIDIA's.
// REQUIRES: cuda-toolkit
// RUN: %clangxx -std=c++23 -fsyntax-only -I%S/../../src -isystem %toolkit/include %s

#if __has_include(<cuda.h>)
#include <cstddef>
#include <string_view>
#include <type_traits>

#include "device/cuda/driver.hpp"

namespace own = heddle::device::cuda;

// Before cuda.h makes macros of the names.
#define REMEMBER(name, version, parameters)       \
  using Own_##name = decltype(own::Driver::name); \
  constexpr std::string_view kOwn_##name = #name #version;
HEDDLE_CUDA_FUNCTIONS(REMEMBER)

#include <cuda.h>
// Its second version came with CUDA 12.8. Drivers keep the first, which has the same parameters.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
constexpr auto& cuEventElapsedTime = cuEventElapsedTime_v2;
#endif

template <typename T>
concept Complete = requires { sizeof(T); };

/// Whether the two are passed alike, and point to things of the same size.
template <typename Ours, typename Theirs>
constexpr bool alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using OurTarget = std::remove_pointer_t<Ours>;
    using TheirTarget = std::remove_pointer_t<Theirs>;
    return std::is_const_v<OurTarget> == std::is_const_v<TheirTarget> && alike<OurTarget, TheirTarget>();
  } else if constexpr (Complete<Ours> && Complete<Theirs>) {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;
  } else {
    return Complete<Ours> == Complete<Theirs>;
  }
}

template <typename... Ours, typename... Theirs>
constexpr bool same_parameters(own::Code (*)(Ours...), CUresult (*)(Theirs...)) {
  return (alike<Ours, Theirs>() && ...);
}

#define TEXT(expanded) #expanded
#define EXPANDED_TEXT(name) TEXT(name)
#define COMPARE_FUNCTION(name, version, parameters)                       \
  static_assert(same_parameters(Own_##name{}, decltype(&name){}), #name); \
  static_assert(kOwn_##name == EXPANDED_TEXT(name), #name);
HEDDLE_CUDA_FUNCTIONS(COMPARE_FUNCTION)

#define COMPARE_CONSTANT(name, value) static_assert(own::name == ::name);
HEDDLE_CUDA_CONSTANTS(COMPARE_CONSTANT)

static_assert(own::kPinnedForAllDevices == (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
static_assert(offsetof(own::AllocationProperties, location) == offsetof(CUmemAllocationProp, location));
static_assert(offsetof(own::Access, flags) == offsetof(CUmemAccessDesc, flags));
#elif !defined(__clang_analyzer__)
#error "the toolkit has no cuda.h"
#endif
