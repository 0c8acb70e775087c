#include "offload/private_copies.hpp"

#include <bit>
#include <cstring>

#include "base/math.hpp"
#include "base/small_vector.hpp"
#include "offload/info.hpp"
#include "os/report.hpp"

namespace heddle::offload {
namespace {

/// Items up to this size travel together, in one copy from a buffer.
constexpr std::size_t kLargestPacked = 4096;

struct Placement {
  MapItem* item;
  HostRange original;
  std::size_t offset;
  bool is_packed;
};

/// A private pointer or descriptor is itself the storage to copy.
HostRange original_of(const MapItem& item) { return item.has(MapFlags::kAttach) ? item.pointer() : item.range(); }

bool is_initialised(const MapItem& item) { return item.has(MapFlags::kTo | MapFlags::kAttach); }

/// The most that a type of this size can require. The address would tell more, but it changes from run to run, and a
/// recording's layout must not.
std::size_t alignment_of(HostRange original) {
  constexpr std::size_t kLargest = 4096;
  return std::size_t{1} << std::countr_zero(original.size() | kLargest);
}

/// Calls `write` with the offset and the device value of each pointer inside `original`, such as a lambda's captures.
template <typename Write>
void for_each_pointer(std::span<const MapItem> items, HostRange original, Write write) {
  for (const MapItem& item : items) {
    if (item.has_pointer() && item.mapping != nullptr && original.contains(item.pointer())) {
      write(item.base - original.begin, item.attached_value());
    }
  }
}

}  // namespace

void PrivateCopies::make(std::span<MapItem> items, Stream& stream) {
  SmallVector<Placement, 16> placements;
  std::size_t size = 0;
  std::size_t packed_size = 0;
  std::size_t alignment = kCacheLine;
  for (const bool packing : {true, false}) {
    packed_size = size;
    for (MapItem& item : items) {
      if (!item.has(MapFlags::kPrivate)) continue;
      const HostRange original = original_of(item);
      if (packing != (is_initialised(item) && original.size() <= kLargestPacked)) continue;
      alignment = std::max(alignment, alignment_of(original));
      size = placements.push_back({&item, original, align_up(size, alignment_of(original)), packing}).offset +
             original.size();
    }
  }

  size = std::max<std::size_t>(size + alignment - kCacheLine, 1);
  Result<DeviceAddress> block = DeviceAddress::kNull;
  observe_allocation(device_.number, nullptr, size, [&] {
    block = device_.device.allocate(size, device::MemoryKind::kDevice);
    return block ? *block : DeviceAddress::kNull;
  });
  if (!block) {
    os::fatal("%s is out of memory for %s of private variables, the last being %s: %s%s", describe(device_).c_str(),
              describe_size(size).c_str(), describe(*placements.back().item).c_str(), block.error().message.c_str(),
              explain(stream.site(), "", "map large variables instead of making them firstprivate").c_str());
  }
  block_ = {*block, size};
  const DeviceAddress start{align_up(static_cast<std::uintptr_t>(*block), alignment)};

  SmallVector<std::byte, kLargestPacked> buffer;
  std::memset(buffer.extend(packed_size), 0, packed_size);
  for (const Placement& placement : placements) {
    const DeviceAddress copy = start + static_cast<std::ptrdiff_t>(placement.offset);
    const void* source = to_pointer(placement.original.begin);
    if (placement.is_packed) {
      std::byte* bytes = buffer.data() + placement.offset;
      std::memcpy(bytes, source, placement.original.size());
      for_each_pointer(items, placement.original, [&](std::ptrdiff_t offset, DeviceAddress value) {
        std::memcpy(bytes + offset, &value, sizeof value);
      });
    } else if (is_initialised(*placement.item)) {
      stream.copy_to_device(copy, source, placement.original.size());
      for_each_pointer(items, placement.original, [&](std::ptrdiff_t offset, DeviceAddress value) {
        stream.copy_to_device(copy + offset, &value, sizeof value);
      });
    }
    placement.item->device_base = copy + (placement.item->base - placement.original.begin);
  }
  if (packed_size != 0) stream.copy_to_device(start, buffer.data(), packed_size);
}

}  // namespace heddle::offload
