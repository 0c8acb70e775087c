#pragma once

#include <algorithm>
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

/// The same in descending order, so that a signal goes first where it has furthest to go.
template <typename Visit>
[[gnu::always_inline]] constexpr void for_each_child_downwards(std::uint32_t index, std::uint32_t size, Visit&& visit) {
  std::uint32_t stride = 1;
  while (index % (stride * kFanOut) == 0 && index + stride < size) stride *= kFanOut;
  while ((stride /= kFanOut) != 0) {
    const std::uint32_t children = std::min((size - index - 1) / stride, kFanOut - 1);
    for (std::uint32_t child = children; child > 0; --child) visit(index + child * stride);
  }
}

}  // namespace heddle::sync::tree
