// What the isolated device's process asks of the runtime.

#include "base/compiler.hpp"
#include "device/cpu/cpu_device.hpp"

HEDDLE_EXPORT heddle::device::Device* heddle_open_cpu_device() { return heddle::device::open_cpu_devices(1).front(); }
