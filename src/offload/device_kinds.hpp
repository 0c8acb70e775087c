#pragma once

#include <array>
#include <span>

#include "base/result.hpp"
#include "config/settings.hpp"
#include "device/device.hpp"

namespace heddle::offload {

using config::DeviceKind;

/// The fastest first.
inline constexpr std::array kDeviceKinds{DeviceKind::kCuda, DeviceKind::kCpu, DeviceKind::kEmu};

const char* name_of(DeviceKind kind);

/// Whether it is worth opening that kind to ask it about the image.
bool may_run(DeviceKind kind, const device::Image& image);

using Devices = std::span<device::Device* const>;

/// This machine's devices of a kind, or why it has none. The first call opens them.
const Result<Devices>& devices_of(DeviceKind kind);
bool is_open(DeviceKind kind);

}  // namespace heddle::offload
