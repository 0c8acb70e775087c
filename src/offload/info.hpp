#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>

#include "base/compiler.hpp"
#include "offload/map_item.hpp"
#include "offload/mapping_table.hpp"

/// The running commentary that LIBOMPTARGET_INFO asks for.
namespace heddle::offload {

/// The bits of LIBOMPTARGET_INFO.
enum class Info : std::uint32_t {
  kArguments = 0x01,
  kReferences = 0x02,
  kTable = 0x04,
  kMappings = 0x08,
  kLaunches = 0x10,
  kCopies = 0x20,
  kUnmapped = 0x40,
};

constexpr Info operator|(Info left, Info right) {
  return Info{static_cast<std::uint32_t>(left) | static_cast<std::uint32_t>(right)};
}

namespace detail {
extern constinit std::atomic<std::uint32_t> info_bits;
}

inline bool wants(Info topic) {
  return (detail::info_bits.load(std::memory_order_relaxed) & static_cast<std::uint32_t>(topic)) != 0;
}

/// Overrides LIBOMPTARGET_INFO.
void set_info_bits(std::uint32_t bits);

/// Puts LIBOMPTARGET_INFO in force, unless it was overridden.
void start_info();

/// Prints "heddle: device N: ...".
[[gnu::cold, gnu::format(printf, 2, 3)]] void inform(int device_number, const char* pattern, ...);

/// Under the table's lock, after a construct has counted: what each item referred to.
HEDDLE_COLD void report_references(int device_number, std::span<const MapItem> items, bool entering);

std::string describe(const MapItem& item);
std::string describe(const Mapping& mapping);

/// "always tofrom", "firstprivate".
std::string describe_clause(const MapItem& item);

/// "2 references", "1 reference and 1 hold", "declare target".
std::string describe_references(const Mapping& mapping);

/// "'a[0:4]' (32 bytes at 0x1000) was mapped at a.c:3 in main".
std::string describe_origin(const Mapping& mapping);

}  // namespace heddle::offload
