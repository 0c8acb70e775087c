// What `heddle replay` asks of the runtime.

#include <algorithm>
#include <string_view>

#include "base/compiler.hpp"
#include "offload/device_kinds.hpp"
#include "offload/open_device.hpp"
#include "offload/wrapping.hpp"

namespace heddle::offload {
namespace {

Result<OpenedDevice> open_device(std::string_view name, int number, const device::Image& image) {
  const auto* const kind = std::ranges::find(kDeviceKinds, name, name_of);
  if (kind == kDeviceKinds.end()) return Error{"there is no such kind of device"};
  const Result<Devices>& devices = devices_of(*kind);
  if (!devices) return devices.error();
  const NumberedDevice wrapped =
      wrap(*(*devices)[number % devices->size()], number, /*shares_host_memory=*/false, {&image, 1});
  return OpenedDevice{&wrapped.device, wrapped.wrapper};
}

}  // namespace

HEDDLE_EXPORT void heddle_open_device(const char* kind, int number, const device::Image& image,
                                      Result<OpenedDevice>* opened) {
  *opened = open_device(kind, number, image);
}

}  // namespace heddle::offload
