#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::record {

/// What a compiler's name for a kernel says: "__omp_offloading_DISK_FILE_FUNCTION_lLINE", then "_COUNT" for all but the
/// first on a line. DISK and FILE change whenever the source is copied.
struct KernelName {
  /// Whatever follows the name is ignored.
  static std::optional<KernelName> parse(std::string_view text);

  std::string symbol;
  std::string function;  ///< Mangled.
  unsigned long line = 0;
  unsigned long count = 0;
};

inline constexpr std::string_view kKernelPrefix = "__omp_offloading_";

/// "Stream<double>::triad:41", or the symbol if it is not a compiler's.
std::string describe_kernel(const std::string& symbol);

/// "1 launch", "2,000 launches".
std::string count_launches(std::uint64_t count);

/// As the source spells it, without a function's parameters.
std::string source_name(const std::string& symbol);

}  // namespace heddle::record
