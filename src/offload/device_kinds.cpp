#include "offload/device_kinds.hpp"

#include <atomic>

#include "device/cpu/cpu_device.hpp"
#include "device/image_format.hpp"
#include "os/module.hpp"
#include "sync/once.hpp"

namespace heddle::offload {
namespace {

struct Opening {
  sync::Once once;
  std::atomic<const Result<Devices>*> result{nullptr};
};

constinit std::array<Opening, kDeviceKinds.size()> openings;

Result<Devices> open(DeviceKind kind) {
  if (kind == DeviceKind::kCpu) return device::open_cpu_devices(config::settings().cpu_devices);
  const Result<void*> entry = os::load_module(name_of(kind), "heddle_open_devices");
  if (!entry) return entry.error();
  Result<Devices> devices = Devices();
  reinterpret_cast<device::OpenDevices>(*entry)(config::settings(), &devices);
  if (devices && devices->empty()) return Error{"there is no such device"};
  return devices;
}

}  // namespace

const char* name_of(DeviceKind kind) {
  constexpr std::array kNames{"cuda", "cpu", "emu"};
  return kNames[std::to_underlying(kind)];
}

bool may_run(DeviceKind kind, const device::Image& image) {
  switch (device::format_of(image.bytes)) {
    case device::ImageFormat::kHostElf: return kind == DeviceKind::kCpu;
    case device::ImageFormat::kCubin: return kind == DeviceKind::kCuda;
    case device::ImageFormat::kBitcode: return kind != DeviceKind::kCpu;
    default: return false;
  }
}

const Result<Devices>& devices_of(DeviceKind kind) {
  Opening& opening = openings[std::to_underlying(kind)];
  // Relaxed: `once` publishes it.
  opening.once.call([&] { opening.result.store(new Result<Devices>(open(kind)), std::memory_order_relaxed); });
  return *opening.result.load(std::memory_order_relaxed);
}

bool is_open(DeviceKind kind) {
  return openings[std::to_underlying(kind)].result.load(std::memory_order_relaxed) != nullptr;
}

}  // namespace heddle::offload
