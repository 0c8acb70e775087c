#pragma once

#include <cstddef>

/// A function that programs or other shared objects call. The runtime's also need a line in a `symbols.txt`.
#define HEDDLE_EXPORT extern "C" __attribute__((visibility("default")))

/// In an entry point: the address in the program that called it.
#define HEDDLE_CALLER (::heddle::CodeAddress{__builtin_return_address(0)})

#define HEDDLE_INLINE [[gnu::always_inline]] inline
#define HEDDLE_COLD [[gnu::cold, gnu::noinline]]

namespace heddle {

inline constexpr std::size_t kCacheLine = 64;

/// Processors fetch lines in pairs, so data that different threads write stays this far apart.
inline constexpr std::size_t kFalseSharingRange = 128;

/// A place in the program's code.
struct CodeAddress {
  const void* pointer = nullptr;
};

}  // namespace heddle
