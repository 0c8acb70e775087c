#pragma once

#include <cstdint>
#include <type_traits>

namespace heddle::config {

enum class ScheduleKind : std::uint8_t { kStatic, kDynamic, kGuided, kAuto };

/// What `schedule(runtime)` means.
struct RunSchedule {
  ScheduleKind kind = ScheduleKind::kStatic;
  bool monotonic = false;
  std::int32_t chunk = 0;  ///< 0: the kind's default.

  bool operator==(const RunSchedule&) const = default;
};

/// Numbered like `omp_proc_bind_t`.
enum class ProcBind : std::uint8_t { kFalse, kTrue, kPrimary, kClose, kSpread };

inline constexpr std::uint32_t kNoThreadLimit = INT32_MAX;
inline constexpr std::uint8_t kSupportedActiveLevels = UINT8_MAX;

/// `omp_default_mem_alloc`.
inline constexpr std::uintptr_t kDefaultAllocator = 1;

/// The control variables that each task inherits from its creator, and may change for itself.
struct TaskControls {
  std::uint32_t num_threads = 1;
  std::uint32_t thread_limit = kNoThreadLimit;
  std::int32_t default_device = 0;
  RunSchedule schedule;
  std::uint8_t max_active_levels = 1;
  bool dynamic = false;
  ProcBind bind = ProcBind::kFalse;
  std::uintptr_t default_allocator = kDefaultAllocator;

  bool operator==(const TaskControls&) const = default;
};

static_assert(sizeof(TaskControls) <= 32 && std::is_trivially_copyable_v<TaskControls>);

}  // namespace heddle::config
