#pragma once

#include <cstddef>

#include "events/target.hpp"
#include "offload/address.hpp"

/// Tells a tool of device memory that comes and goes.
namespace heddle::offload {

/// `allocate` gives the address of the `size` bytes that stand for `original`, which may be null.
HEDDLE_INLINE void observe_allocation(int device, const void* original, std::size_t size, const auto& allocate) {
  const events::DataOperation allocation{events::DataOperation::Kind::kAllocate, {original}, {nullptr, device}, size};
  events::observe(allocation, [&](events::DataOperation* observed) {
    const DeviceAddress address = allocate();
    if (observed != nullptr) observed->destination.address = to_pointer(address);
  });
}

/// `address` is the one that its allocation reported.
HEDDLE_INLINE void observe_release(int device, DeviceAddress address, const auto& release) {
  const events::DataOperation operation{events::DataOperation::Kind::kRelease, {to_pointer(address), device}};
  events::observe(operation, [&](const events::DataOperation*) { release(); });
}

}  // namespace heddle::offload
