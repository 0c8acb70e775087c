#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/allocator_traits.hpp"
#include "config/check_settings.hpp"
#include "config/controls.hpp"
#include "config/gpu_settings.hpp"
#include "config/place_request.hpp"
#include "config/record_settings.hpp"
#include "os/affinity.hpp"

namespace heddle::config {

enum class WaitPolicy : std::uint8_t { kDefault, kActive, kPassive };
enum class TargetOffload : std::uint8_t { kDefault, kMandatory, kDisabled };
enum class DeviceKind : std::uint8_t { kCuda, kCpu, kEmu, kAny };
enum class DisplayEnvironment : std::uint8_t { kNo, kStandard, kVerbose };

/// A `spin_ns` that never runs out.
inline constexpr std::uint64_t kSpinForever = UINT64_MAX;

/// No team is larger, whatever a setting or the program asks for.
inline constexpr std::uint32_t kLargestTeam = 8192;

/// What the process was given.
struct Machine {
  os::CpuSet mask;
  std::optional<int> quota;  ///< In processors.
  std::size_t default_stack_size = 0;
  bool privileged = false;  ///< By setuid or capabilities, so its environment is from someone with fewer rights.
};

/// What the environment and the machine say. Each field that a variable sets has a row in setting_table.cpp.
struct Settings {
  TaskControls initial_controls;
  /// Element N is for the regions that a task at nesting level N starts. Element 0 is also in `initial_controls`.
  /// Empty when the variable is unset.
  std::vector<std::uint32_t> num_threads_by_level;
  std::vector<ProcBind> bind_by_level;

  std::uint32_t processors = 1;         ///< In the affinity mask, and in KMP_HW_SUBSET.
  std::uint32_t usable_processors = 1;  ///< Also within the cgroup's quota. The default team size.

  std::size_t stack_size = 0;  ///< Of a worker, in bytes.
  WaitPolicy wait_policy = WaitPolicy::kDefault;
  std::optional<std::uint64_t> spin_ns;  ///< How long a thread waits before it sleeps. Overrides `wait_policy`.

  bool tools_enabled = true;
  std::string tool_libraries;
  std::string tool_log;

  bool cancellation = false;
  std::int32_t max_task_priority = 0;
  std::uint32_t num_teams = 0;           ///< 0: unset.
  std::uint32_t teams_thread_limit = 0;  ///< 0: unset.
  AllocatorTraits environment_allocator;

  PlaceRequest place_request;
  std::vector<os::CpuSet> places;
  bool reset_affinity = false;  ///< An initial thread is bound only while it runs a parallel region.
  bool display_affinity = false;
  std::string affinity_format = "level %L, thread %n of %N: pid %P, tid %i, processors %A";

  DisplayEnvironment display_environment = DisplayEnvironment::kNo;
  bool warnings = true;

  TargetOffload target_offload = TargetOffload::kDefault;
  DeviceKind device_kind = DeviceKind::kAny;
  std::uint32_t cpu_devices = 1;
  std::uint32_t offload_info = 0;  ///< The bits of `offload::Info`.
  GpuSettings gpu;
  CheckSettings check;
  RecordSettings record;

  Machine machine;
  std::vector<std::string> assignments;  ///< The "NAME=value" entries from which all of this came.
};

namespace detail {
extern constinit std::atomic<const Settings*> current_settings;
const Settings& load_settings();
}  // namespace detail

/// Reads the environment on first use. The reference stays valid for ever.
inline const Settings& settings() {
  // Acquire: pairs with the exchanges in settings.cpp.
  const Settings* loaded = detail::current_settings.load(std::memory_order_acquire);
  return loaded != nullptr ? *loaded : detail::load_settings();
}

/// What OMP_X_DEV_N and OMP_X_DEV say for a device. The rest is as on the host, as LLVM's users expect.
Settings settings_for_device(int device_number);

/// From now on `settings()` is as if these "NAME=value" entries had been in the environment. Whatever has already
/// read a setting keeps the old value.
void amend_settings(const std::vector<std::string_view>& assignments);

}  // namespace heddle::config
