#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heddle::debug {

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

}  // namespace heddle::debug
