#pragma once

#include "offload/wrapper.hpp"

namespace heddle::offload {

struct OpenedDevice {
  device::Device* device;
  Wrapper* wrapper;  ///< `device` itself, if the settings ask for one.
};

/// What the runtime exports as `heddle_open_device`, for a tool that runs kernels with no program round them. It gives
/// the device of that kind which stands in for `number` and is to run `image`, or says why this machine has none.
using OpenDevice = void (*)(const char* kind, int number, const device::Image& image, Result<OpenedDevice>* opened);

}  // namespace heddle::offload
