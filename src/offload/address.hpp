#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "device/device.hpp"

namespace heddle::offload {

using device::DeviceAddress;

enum class HostAddress : std::uintptr_t { kNull = 0 };

inline HostAddress host_address(const void* pointer) { return HostAddress{reinterpret_cast<std::uintptr_t>(pointer)}; }
inline void* to_pointer(HostAddress address) { return reinterpret_cast<void*>(address); }

/// Programs hold device addresses in ordinary pointers.
inline DeviceAddress device_address(const void* pointer) {
  return DeviceAddress{reinterpret_cast<std::uintptr_t>(pointer)};
}
inline void* to_pointer(DeviceAddress address) { return reinterpret_cast<void*>(address); }

/// What a device sees of a host address that nothing translates.
constexpr DeviceAddress untranslated(HostAddress address) {
  return DeviceAddress{static_cast<std::uintptr_t>(address)};
}

constexpr HostAddress operator+(HostAddress address, std::size_t offset) {
  return HostAddress{static_cast<std::uintptr_t>(address) + offset};
}
constexpr std::ptrdiff_t operator-(HostAddress left, HostAddress right) {
  return static_cast<std::ptrdiff_t>(static_cast<std::uintptr_t>(left) - static_cast<std::uintptr_t>(right));
}

/// The value of the pointer that is stored at `address`, which may be in a packed structure.
inline HostAddress read_pointer(HostAddress address) {
  HostAddress value;
  std::memcpy(&value, to_pointer(address), sizeof value);
  return value;
}

struct HostRange {
  static HostRange of(HostAddress begin, std::size_t size) { return {begin, begin + size}; }

  std::size_t size() const { return static_cast<std::size_t>(end - begin); }
  bool empty() const { return end <= begin; }
  bool contains(HostAddress address) const { return begin <= address && address < end; }
  bool contains(HostRange other) const { return begin <= other.begin && other.end <= end; }
  bool overlaps(HostRange other) const { return begin < other.end && other.begin < end; }
  HostRange intersection(HostRange other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  HostRange hull(HostRange other) const { return {std::min(begin, other.begin), std::max(end, other.end)}; }

  HostAddress begin;
  HostAddress end;
};

}  // namespace heddle::offload
