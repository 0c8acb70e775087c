// What a program can ask about devices.

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "core/thread.hpp"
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

constexpr int kInvalidDevice = -2;
constexpr int kGnuInvalidDevice = -4;
constexpr const char* kHostUid = "OMP_INITIAL_DEVICE";

/// Then the default device starts as `omp_invalid_device`, which its initial 0 stands for.
bool lacks_mandatory_device() {
  return config::settings().target_offload == config::TargetOffload::kMandatory && device_count() == 0;
}

int default_device(int invalid) {
  const int number = core::Thread::current().controls().default_device;
  return number == 0 && lacks_mandatory_device() ? invalid : number;
}

int device_with_uid(const char* uid, int invalid) {
  if (uid == nullptr) return invalid;
  for (int number = 0; number < device_count(); ++number) {
    if (require_target(number, __func__)->uid() == uid) return number;
  }
  return std::string_view(uid) == kHostUid ? device_count() : invalid;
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
HEDDLE_EXPORT int omp_is_initial_device() { return !core::Thread::current().device_number().has_value(); }

HEDDLE_EXPORT int omp_get_device_num() {
  const std::optional<int> number = core::Thread::current().device_number();
  return number ? *number : device_count();
}

HEDDLE_EXPORT int omp_get_default_device() { return default_device(kInvalidDevice); }
HEDDLE_EXPORT int heddle_gnu_get_default_device() { return default_device(kGnuInvalidDevice); }

HEDDLE_EXPORT void omp_set_default_device(int number) {
  if (number == kDefaultDevice) return;
  core::Thread::current().edit_controls().default_device =
      number == 0 && lacks_mandatory_device() ? kHostDevice : number;
}

HEDDLE_EXPORT int omp_get_device_from_uid(const char* uid) { return device_with_uid(uid, kInvalidDevice); }
HEDDLE_EXPORT int heddle_gnu_get_device_from_uid(const char* uid) { return device_with_uid(uid, kGnuInvalidDevice); }

HEDDLE_EXPORT const char* omp_get_uid_from_device(int number) {
  number = resolve_device(number);
  if (number < kHostDevice || number > device_count()) return nullptr;
  const Target* target = require_target(number, __func__);
  return target != nullptr ? target->uid().c_str() : kHostUid;
}

/// OMP_TARGET_OFFLOAD as libomp numbers it: disabled, default, mandatory.
HEDDLE_EXPORT int __kmpc_get_target_offload() {
  const config::TargetOffload policy = config::settings().target_offload;
  return policy == config::TargetOffload::kDisabled ? 0 : policy == config::TargetOffload::kDefault ? 1 : 2;
}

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
