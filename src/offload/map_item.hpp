#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "offload/address.hpp"
#include "offload/source.hpp"

namespace heddle::offload {

struct Mapping;

/// Numbered as in LLVM's interface, so that translating them is a mask.
enum class MapFlags : std::uint32_t {
  kNone = 0,
  kTo = 0x1,
  kFrom = 0x2,
  kAlways = 0x4,
  kDelete = 0x8,
  kThroughPointer = 0x10,  ///< `base` is the address of a pointer to the storage, and that pointer gets attached.
  kArgument = 0x20,        ///< The kernel takes `device_base` as its next argument.
  kWantsAddress = 0x40,    ///< use_device_ptr or use_device_addr.
  kPrivate = 0x80,         ///< The kernel gets a copy that no mapping knows.
  kByValue = 0x100,        ///< `base` is the argument itself.
  kImplicit = 0x200,       ///< Whatever part of it is already mapped will do.
  kClose = 0x400,
  kPresent = 0x1000,
  kHold = 0x2000,    ///< Counted apart, so that `exit data` cannot unmap it.
  kAttach = 0x4000,  ///< Maps nothing: `base` and `size` are a pointer or a descriptor, and `begin` its target.
};

constexpr MapFlags operator|(MapFlags left, MapFlags right) {
  return MapFlags{std::to_underlying(left) | std::to_underlying(right)};
}
constexpr MapFlags operator&(MapFlags left, MapFlags right) {
  return MapFlags{std::to_underlying(left) & std::to_underlying(right)};
}
constexpr MapFlags operator~(MapFlags flags) { return MapFlags{~std::to_underlying(flags)}; }

/// One item of a map or motion clause. With no size it maps nothing, and stands for the mapping that it points into.
struct MapItem {
  /// Any one of them.
  bool has(MapFlags wanted) const { return (flags & wanted) != MapFlags::kNone; }

  HostRange range() const { return HostRange::of(begin, has(MapFlags::kAttach) ? 0 : size); }

  bool has_pointer() const { return has(MapFlags::kThroughPointer | MapFlags::kAttach); }
  HostRange pointer() const { return HostRange::of(base, has(MapFlags::kAttach) ? size : sizeof(void*)); }

  /// The address that the program indexes from, which `device_base` translates. For `kAttach` it is only the target:
  /// by the time that a deferred construct runs, a local pointer may be gone.
  HostAddress object_base() const {
    if (!has_pointer()) return base;
    return has(MapFlags::kAttach) ? begin : read_pointer(base);
  }

  /// What the device's copy of the pointer is to hold. Ask only if there is such a copy.
  DeviceAddress attached_value() const { return device_base + (read_pointer(base) - object_base()); }

  HostAddress base;
  HostAddress begin;
  std::size_t size;
  MapFlags flags;
  Name name;

  // What the data environment found. The mappings are valid only under its lock.
  DeviceAddress device_base = DeviceAddress::kNull;
  Mapping* mapping = nullptr;
  Mapping* pointer_mapping = nullptr;
};

}  // namespace heddle::offload
