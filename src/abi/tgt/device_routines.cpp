// What a program can ask about devices.

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "offload/device_kinds.hpp"
#include "offload/info.hpp"
#include "offload/registry.hpp"

using namespace heddle;
using namespace heddle::offload;

namespace {

std::string describe_hardware(const device::Device& device) {
  const device::Description description = device.describe();
  return format("%s, %u processors, %.1f GiB", std::string(description.name).c_str(), description.processors,
                static_cast<double>(description.memory_bytes) / (1 << 30));
}

}  // namespace

/// For `heddle info`: every device of this machine, and for each kind that has none, why.
HEDDLE_EXPORT void heddle_for_each_device(void (*visit)(void* context, const char* kind, const char* text),
                                          void* context) {
  for (const DeviceKind kind : kDeviceKinds) {
    const Result<Devices>& devices = devices_of(kind);
    if (!devices) {
      visit(context, name_of(kind), ("unavailable: " + devices.error().message).c_str());
      continue;
    }
    for (const device::Device* device : *devices) visit(context, name_of(kind), describe_hardware(*device).c_str());
  }
}

HEDDLE_EXPORT int omp_get_num_devices() { return device_count(); }
HEDDLE_EXPORT int omp_get_initial_device() { return device_count(); }

HEDDLE_EXPORT void __tgt_set_info_flag(std::uint32_t bits) { set_info_bits(bits); }

HEDDLE_EXPORT void ompx_dump_mapping_tables() {
  for (int number = 0; number < device_count(); ++number) require_target(number, __func__)->data().print_table();
}

HEDDLE_EXPORT int __tgt_print_device_info(std::int64_t device) {
  const Target* target = find_target(static_cast<int>(device), __func__).value_or(nullptr);
  if (target == nullptr) return 0;
  std::printf("%s: %s\n", describe(target->numbered()).c_str(), describe_hardware(target->device()).c_str());
  return 1;
}

HEDDLE_EXPORT void __tgt_init_all_rtls() { device_count(); }

// The runtime starts at its first use and lasts as long as the process, and requirements come with the images.
HEDDLE_EXPORT void __tgt_rtl_init() {}
HEDDLE_EXPORT void __tgt_rtl_deinit() {}
HEDDLE_EXPORT void __tgt_register_requires(std::int64_t /*flags*/) {}
