#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "base/even_split.hpp"

namespace heddle::core {

/// The values of a loop's variable, numbered from zero. The arithmetic wraps, so it serves every integer type.
struct Iterations {
  std::uint64_t first = 0;
  std::uint64_t step = 1;
  std::uint64_t count = 0;

  /// From `first` to `last`, which is included if the steps land on it.
  template <std::integral T>
  static constexpr Iterations closed(T first, T last, std::make_signed_t<T> step) {
    const bool rising = step > 0;
    if (rising ? last < first : first < last) return {widen(first), widen(step), 0};
    return {widen(first), widen(step), steps_within(distance(first, last, rising), widen(step), rising) + 1};
  }

  /// From `first` to just short of `end`. An unsigned loop that falls has a `step` that wraps.
  template <std::integral T>
  static constexpr Iterations half_open(T first, T end, T step, bool rising) {
    if (rising ? end <= first : first <= end) return {widen(first), widen(step), 0};
    return {widen(first), widen(step), steps_within(distance(first, end, rising) - 1, widen(step), rising) + 1};
  }

  template <std::integral T>
  constexpr T value(std::uint64_t number) const {
    return static_cast<T>(first + number * step);
  }

  constexpr Iterations part(Chunk chunk) const {
    return {value<std::uint64_t>(chunk.begin), step, chunk.end - chunk.begin};
  }

 private:
  template <std::integral T>
  static constexpr std::uint64_t widen(T value) {
    return static_cast<std::uint64_t>(value);
  }

  template <std::integral T>
  static constexpr std::uint64_t distance(T from, T to, bool rising) {
    return rising ? widen(to) - widen(from) : widen(from) - widen(to);
  }

  static constexpr std::uint64_t steps_within(std::uint64_t distance, std::uint64_t step, bool rising) {
    return step == 1 ? distance : distance / (rising ? step : 0 - step);
  }
};

/// Chunk number `index` of `count` iterations in chunks of `size`. It must exist.
constexpr Chunk nth_chunk(std::uint64_t index, std::uint64_t size, std::uint64_t count) {
  const std::uint64_t begin = index * size;
  return {begin, begin + std::min(size, count - begin)};
}

}  // namespace heddle::core
