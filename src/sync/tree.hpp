#pragma once

#include <cstdint>

/// The tree along which a team forks, joins and reduces. Every subtree is a run of consecutive threads, so threads
/// that are bound close together talk mostly to each other. Up to `kFanOut` threads, it is flat.
namespace heddle::sync::tree {

inline constexpr std::uint32_t kFanOut = 8;

/// `index` is not zero.
constexpr std::uint32_t parent(std::uint32_t index) {
  std::uint32_t span = kFanOut;
  while (index % span == 0) span *= kFanOut;
  return index - index % span;
}

/// Visits the children in ascending order, which is also from the smallest subtree to the largest.
template <typename Visit>
[[gnu::always_inline]] constexpr void for_each_child(std::uint32_t index, std::uint32_t size, Visit&& visit) {
  for (std::uint32_t stride = 1; index % (stride * kFanOut) == 0; stride *= kFanOut) {
    for (std::uint32_t child = index + stride; child < index + stride * kFanOut; child += stride) {
      if (child >= size) return;
      visit(child);
    }
  }
}

}  // namespace heddle::sync::tree
