// What a program can ask about devices.

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "offload/info.hpp"
#include "offload/registry.hpp"

using namespace heddle;
using namespace heddle::offload;

HEDDLE_EXPORT int omp_get_num_devices() { return device_count(); }
HEDDLE_EXPORT int omp_get_initial_device() { return device_count(); }

HEDDLE_EXPORT void __tgt_set_info_flag(std::uint32_t bits) { set_info_bits(bits); }

HEDDLE_EXPORT void ompx_dump_mapping_tables() {
  for (int number = 0; number < device_count(); ++number) require_target(number, __func__)->data().print_table();
}

HEDDLE_EXPORT int __tgt_print_device_info(std::int64_t device) {
  const Target* target = find_target(static_cast<int>(device), __func__).value_or(nullptr);
  if (target == nullptr) return 0;
  const device::Description description = target->device().describe();
  std::printf("%s: %s, %u processors, %s\n", describe(target->numbered()).c_str(),
              std::string(description.name).c_str(), description.processors,
              describe_size(description.memory_bytes).c_str());
  return 1;
}

HEDDLE_EXPORT void __tgt_init_all_rtls() { device_count(); }

// The runtime starts at its first use and lasts as long as the process, and requirements come with the images.
HEDDLE_EXPORT void __tgt_rtl_init() {}
HEDDLE_EXPORT void __tgt_rtl_deinit() {}
HEDDLE_EXPORT void __tgt_register_requires(std::int64_t /*flags*/) {}
