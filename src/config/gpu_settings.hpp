#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace heddle::config {

/// In the order of their bits in `GpuSettings::trace_categories`.
inline constexpr const char* kTraceCategoryNames[] = {"calls", "parallel", "loops", "sync", "tasks", "memory"};

/// For the devices that run GPU code: cuda and emu.
struct GpuSettings {
  std::uint32_t trace_categories = 0;
  std::string trace_kernel;  ///< Part of a kernel's name.
  std::optional<std::uint32_t> trace_team;
  std::optional<std::uint32_t> trace_thread;
  std::uint32_t trace_lines = 65536;  ///< For each launch.
  bool asserts = false;

  std::uint64_t heap_bytes = std::uint64_t{256} << 20;
  std::uint64_t stack_bytes = 0;  ///< The least for a thread. Zero leaves it to the device.

  std::string cache_directory;  ///< Empty for the user's own.
  std::uint64_t cache_bytes = std::uint64_t{1} << 30;
};

}  // namespace heddle::config
