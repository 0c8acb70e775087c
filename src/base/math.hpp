#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace heddle {

/// Does not overflow, whatever `dividend` is.
template <std::integral T>
constexpr T divide_rounding_up(T dividend, std::type_identity_t<T> divisor) {
  return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

/// `alignment` is a power of two.
template <std::unsigned_integral T>
constexpr T align_up(T value, std::type_identity_t<T> alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

/// Hashes by the golden ratio, so that numbers with a regular stride land far apart. Use the high bits.
constexpr std::uint64_t scatter(std::uint64_t number) { return number * 0x9e3779b97f4a7c15; }

}  // namespace heddle
