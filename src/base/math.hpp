#pragma once

#include <concepts>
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

}  // namespace heddle
