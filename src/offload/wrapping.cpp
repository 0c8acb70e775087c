#include "offload/wrapping.hpp"

#include <atomic>

#include "config/settings.hpp"
#include "offload/kernel_faults.hpp"
#include "os/module.hpp"
#include "os/report.hpp"

namespace heddle::offload {
namespace {

/// A device has one wrapper at most. Null for none.
const char* wrapping_module(const config::Settings& settings) {
  if (settings.check.enabled) return "check";
  if (settings.record.is_enabled()) return "record";
  if (settings.check.keeps_traces()) return "check";
  return nullptr;
}

}  // namespace

WrapDevice load_wrapping_module() {
  static constinit std::atomic<WrapDevice> loaded{nullptr};
  const char* module = wrapping_module(config::settings());
  if (module == nullptr || loaded.load() != nullptr) return loaded.load();
  const Result<void*> entry = os::load_module(module, "heddle_wrap_device");
  if (!entry) os::fatal("%s", entry.error().message.c_str());
  loaded.store(reinterpret_cast<WrapDevice>(*entry));
  return loaded.load();
}

NumberedDevice wrap(device::Device& device, int number, bool shares_host_memory,
                    std::span<const device::Image> images) {
  const WrapDevice wrap_device = load_wrapping_module();
  if (wrap_device == nullptr) return {device, number};
  Result<Wrapper*> wrapper = nullptr;
  wrap_device({config::settings(), device, number, shares_host_memory, images}, &wrapper);
  if (!wrapper) os::fatal("%s", wrapper.error().message.c_str());
  if (config::settings().check.enabled) catch_faults();
  return {**wrapper, number, *wrapper};
}

}  // namespace heddle::offload
