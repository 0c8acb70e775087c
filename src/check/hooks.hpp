#pragma once

#include <cstddef>
#include <cstdint>

/// What code from `heddle cc --check` and the runtime agree on.
namespace heddle::check {

/// What is known of one byte of device memory, and of its original on the host. Zero outside any block.
enum ByteState : std::uint8_t {
  kMayRead = 1,        ///< Kernels need not ask first.
  kMayWrite = 2,       ///< The same, as the device's value is already the newest.
  kInside = 4,         ///< A block.
  kHostWrote = 8,      ///< Since the last transfer. Without `kMayRead`, the device has another value.
  kUnset = 16,         ///< Nothing has written it on the device.
  kSentUnset = 32,     ///< And it was copied to the host all the same.
  kHostMayWrite = 64,  ///< The host need not ask first, as it has written it since the last launch.
};

/// The host must ask before it reads a byte with any of these.
inline constexpr std::uint8_t kHostLacks = kMayWrite | kSentUnset;

enum class Use : std::uint32_t {
  kRead,
  kWrite,
  kCopy,      ///< A read of bytes that may only be carried along, such as a structure's padding.
  kRenew,     ///< On the host: the memory now holds a new object.
  kHandOver,  ///< On the host: code that is not instrumented may write from here on.
};

/// Wider accesses always call.
inline constexpr std::size_t kWidestInline = 64;

/// Instrumented code calls `on_access` before an access unless these show that it needs no attention. The runtime
/// exports them as `kHooksSymbol`, and they say that nothing does until a checker fills them in.
struct alignas(kWidestInline) Hooks {
  void (*on_access)(std::uintptr_t address, std::size_t size, Use use);

  // In kernels, the states of [base, base + size).
  std::uintptr_t base;
  std::size_t size;
  const std::uint8_t* states;

  // On the host, `pages[(address >> kPageBits) & page_mask]` is zero if no mapped data is near. Otherwise it is odd if
  // every access must ask, or else what takes an address to its state.
  const std::uintptr_t* pages;
  std::size_t page_mask;

  /// Before a loop that reads within the range, or writes all of it. If no access there can be wrong, this notes them
  /// all and says so. Otherwise it does nothing, and the loop checks each.
  bool (*admit_sweep)(std::uintptr_t address, std::size_t size, Use use);
};

inline constexpr const char* kHooksSymbol = "heddle_access_hooks";
inline constexpr unsigned kPageBits = 12;

}  // namespace heddle::check
