#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/controls.hpp"

namespace heddle::config {

enum class WaitPolicy : std::uint8_t { kDefault, kActive, kPassive };
enum class TargetOffload : std::uint8_t { kDefault, kMandatory, kDisabled };

/// A `spin_ns` that never runs out.
inline constexpr std::uint64_t kSpinForever = UINT64_MAX;

/// What the environment and the machine say. Each field that a variable sets has a row in setting_table.cpp.
struct Settings {
  TaskControls initial_controls;
  /// Element N is for the regions that a task at nesting level N starts. Element 0 is also in `initial_controls`.
  std::vector<std::uint32_t> num_threads_by_level;
  std::vector<ProcBind> bind_by_level;

  std::uint32_t processors = 1;         ///< In the affinity mask.
  std::uint32_t usable_processors = 1;  ///< Also within the cgroup's quota. The default team size.

  std::size_t stack_size = std::size_t{8} << 20;  ///< Of a worker, in bytes.
  WaitPolicy wait_policy = WaitPolicy::kDefault;
  std::optional<std::uint64_t> spin_ns;  ///< How long a thread waits before it sleeps. Overrides `wait_policy`.

  bool cancellation = false;
  bool display_affinity = false;
  std::int32_t max_task_priority = 0;
  std::uint32_t num_teams = 0;           ///< 0: unset.
  std::uint32_t teams_thread_limit = 0;  ///< 0: unset.
  TargetOffload target_offload = TargetOffload::kDefault;
};

namespace detail {
extern constinit std::atomic<const Settings*> current_settings;
const Settings& load_settings();
}  // namespace detail

/// Reads the environment on first use. The reference stays valid for ever.
inline const Settings& settings() {
  // Acquire: pairs with the release in `load_settings`.
  const Settings* loaded = detail::current_settings.load(std::memory_order_acquire);
  return loaded != nullptr ? *loaded : detail::load_settings();
}

}  // namespace heddle::config
