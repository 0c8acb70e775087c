// The kinds of value that only the GPU devices' settings have.
#pragma once

#include <iterator>

#include "config/gpu_settings.hpp"
#include "config/setting_kinds.hpp"

namespace heddle::config::syntax {

inline constexpr std::uint32_t kAllTraceCategories = (1U << std::size(kTraceCategoryNames)) - 1;

struct TraceCategories {
  static std::optional<std::uint32_t> read(Scanner& scanner) {
    if (scanner.accept("none")) return 0;
    std::uint32_t categories = 0;
    do {
      std::uint32_t named = scanner.accept("all") ? kAllTraceCategories : 0;
      for (std::size_t i = 0; named == 0 && i < std::size(kTraceCategoryNames); ++i) {
        if (scanner.accept(kTraceCategoryNames[i])) named = 1U << i;
      }
      if (named == 0) return std::nullopt;
      categories |= named;
    } while (scanner.next_item());
    return categories;
  }

  static std::string show(std::uint32_t categories) {
    std::string text;
    for (std::size_t i = 0; i < std::size(kTraceCategoryNames); ++i) {
      if ((categories >> i & 1) != 0) text.append(text.empty() ? "" : ",").append(kTraceCategoryNames[i]);
    }
    return text.empty() ? "none" : text;
  }

  static std::string expected() { return "all, none or some of " + show(kAllTraceCategories); }
};

/// The number of a team or a thread.
struct TraceFilter : Number<0> {
  static std::string show(std::optional<std::uint32_t> number) { return number ? Number::show(*number) : ""; }
};

/// LIBOMPTARGET_DEVICE_RTL_DEBUG.
struct DeviceDebugBits {
  static constexpr const char* kExpected = "a sum of 1 (asserts), 2 (calls), 4 (asserts) and 8 (memory)";
  static constexpr std::uint32_t kCalls = 1;
  static constexpr std::uint32_t kMemory = 32;

  static bool read(Scanner& scanner, Settings& settings) {
    const std::optional<std::int64_t> bits = scanner.number(-1, UINT32_MAX);
    if (!bits) return false;
    settings.gpu.asserts = (*bits & (1 | 4)) != 0;
    settings.gpu.trace_categories = ((*bits & 2) != 0 ? kCalls : 0) | ((*bits & 8) != 0 ? kMemory : 0);
    return true;
  }

  static std::string show(const Settings& settings) {
    const std::uint32_t traced = settings.gpu.trace_categories;
    return format(
        "%d", (settings.gpu.asserts ? 1 : 0) | ((traced & kCalls) != 0 ? 2 : 0) | ((traced & kMemory) != 0 ? 8 : 0));
  }
};

}  // namespace heddle::config::syntax
