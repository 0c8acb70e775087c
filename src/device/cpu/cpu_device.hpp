#pragma once

#include <cstddef>
#include <span>

#include "device/device.hpp"

namespace heddle::device {

/// Devices that run host-architecture images in this process, on separate copies of the data and of the images'
/// variables. They live until the process ends.
std::span<Device* const> open_cpu_devices(std::size_t count);

}  // namespace heddle::device
