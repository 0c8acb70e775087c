#pragma once

#include <cstdint>
#include <ctime>

namespace heddle::os {

/// Nanoseconds since some moment in the past. Never goes back, and is the same on all threads.
inline std::uint64_t now_ns() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

inline std::uint64_t clock_resolution_ns() {
  timespec resolution;
  clock_getres(CLOCK_MONOTONIC, &resolution);
  return static_cast<std::uint64_t>(resolution.tv_nsec);
}

}  // namespace heddle::os
