#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/result.hpp"

namespace heddle::profile {

inline constexpr const char* kTraceVariable = "HEDDLE_PROFILE_TRACE";
inline constexpr const char* kTraceHostVariable = "HEDDLE_PROFILE_TRACE_HOST";
inline constexpr const char* kTraceLimitVariable = "HEDDLE_PROFILE_TRACE_LIMIT";
inline constexpr const char* kRowsVariable = "HEDDLE_PROFILE_ROWS";
inline constexpr const char* kNoCompareVariable = "HEDDLE_PROFILE_NO_COMPARE";

/// Processes with the same one share a clock, and can lock a file against each other.
std::string host_name();

struct Options {
  /// The command calls this too, to refuse a bad value before the program starts.
  static Result<Options> from_environment();

  std::string trace;  ///< An absolute path, or empty for no timeline.
  std::uint64_t trace_limit = std::uint64_t{1} << 30;
  std::size_t rows = 10;
  bool compares_transfers = true;
};

}  // namespace heddle::profile
