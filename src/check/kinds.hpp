#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace heddle::check {

/// The exit status when there was an error.
inline constexpr int kFoundErrors = 66;

enum class Kind : std::uint8_t {
  kHostPointerOnDevice,
  kDevicePointerOnHost,
  kOutOfBounds,
  kUseAfterFree,
  kInvalidAddress,
  kDoubleFree,
  kInvalidFree,
  kBadTransfer,
  kTrap,
  kStackOverflow,
  kDeviceLost,
  kLeak,
  kUninitializedRead,
  kStaleDeviceRead,
  kStaleHostRead,
};

struct KindText {
  std::string_view name;
  std::string_view meaning;
};

/// In the order of `Kind`.
inline constexpr std::array<KindText, 15> kKinds{{
    {"host-pointer-on-device", "A kernel used a host address."},
    {"device-pointer-on-host", "The host used a device address."},
    {"out-of-bounds", "An access fell before or after a block."},
    {"use-after-free", "A block was used after it was freed or unmapped."},
    {"invalid-address", "A kernel used a null or wild pointer."},
    {"double-free", "A block was freed twice."},
    {"invalid-free", "A free had an unknown pointer, the wrong kind of memory or the wrong device."},
    {"bad-transfer", "A section reaches outside the host object or the device block."},
    {"trap", "A kernel aborted, trapped or failed an assertion."},
    {"stack-overflow", "A kernel ran out of stack."},
    {"device-lost", "The process that runs the kernels was killed."},
    {"leak", "A block was still mapped or allocated at exit."},
    {"uninitialized-read", "Device memory that nothing had written was read."},
    {"stale-device-read", "A kernel read a value that the host has since changed."},
    {"stale-host-read", "The host read a value that a kernel has since changed."},
}};

constexpr std::string_view name_of(Kind kind) { return kKinds[static_cast<std::size_t>(kind)].name; }
constexpr bool is_warning(Kind kind) { return kind == Kind::kLeak; }

}  // namespace heddle::check
