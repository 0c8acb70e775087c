#pragma once

#include <cstddef>

/// A function that programs or other shared objects call. The runtime's also need a line in a `symbols.txt`.
#define HEDDLE_EXPORT extern "C" __attribute__((visibility("default")))

/// In an entry point: the address in the program that called it.
#define HEDDLE_CALLER (::heddle::CodeAddress{__builtin_return_address(0), __builtin_dwarf_cfa()})

#define HEDDLE_INLINE [[gnu::always_inline]] inline
#define HEDDLE_COLD [[gnu::cold, gnu::noinline]]
/// Cold, and saves the registers itself, so that the common path round a call of it need not.
#if __has_cpp_attribute(clang::preserve_most)
#define HEDDLE_ASIDE HEDDLE_COLD [[clang::preserve_most]]
#else
#define HEDDLE_ASIDE HEDDLE_COLD
#endif

namespace heddle {

inline constexpr std::size_t kCacheLine = 64;

/// Processors fetch lines in pairs, so data that different threads write stays this far apart.
inline constexpr std::size_t kFalseSharingRange = 128;

/// Where the program called the runtime.
struct CodeAddress {
  const void* pointer = nullptr;
  /// The canonical frame address of the entry point: the stack below it is the runtime's.
  const void* frame = nullptr;
};

}  // namespace heddle
