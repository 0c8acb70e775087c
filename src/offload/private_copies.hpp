#pragma once

#include <algorithm>
#include <span>

#include "offload/map_item.hpp"
#include "offload/mapping_table.hpp"
#include "offload/observed.hpp"
#include "offload/stream.hpp"

namespace heddle::offload {

/// A region's private and firstprivate aggregates, in one block on the device. It must outlive the kernel.
class PrivateCopies {
 public:
  /// After the items were entered. Sets the `device_base` of the private ones.
  PrivateCopies(NumberedDevice device, std::span<MapItem> items, Stream& stream) : device_(device) {
    if (std::ranges::any_of(items, [](const MapItem& item) { return item.has(MapFlags::kPrivate); }))
      make(items, stream);
  }
  PrivateCopies(const PrivateCopies&) = delete;
  PrivateCopies& operator=(const PrivateCopies&) = delete;
  ~PrivateCopies() {
    if (block_.size == 0) return;
    observe_release(device_.number, block_.address,
                    [&] { device_.device.release(block_.address, block_.size, device::MemoryKind::kDevice); });
  }

 private:
  void make(std::span<MapItem> items, Stream& stream);

  NumberedDevice device_;
  DeviceBlock block_;
};

}  // namespace heddle::offload
