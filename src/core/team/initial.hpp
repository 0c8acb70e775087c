#pragma once

#include <cstdint>
#include <optional>

#include "base/function_ref.hpp"
#include "config/controls.hpp"
#include "core/team/team.hpp"
#include "core/thread.hpp"

namespace heddle::core {

/// Makes the thread the initial thread of a new contention group, at level zero. `join` ends that.
void begin_initial_task(Thread& thread, const config::TaskControls& controls, const ContentionGroup& group);

/// What a target region starts with. Zero leaves the choice to Heddle.
struct DeviceContext {
  /// Empty where the region runs on the host.
  std::optional<int> device_number;
  std::uint32_t teams = 0;
  std::uint32_t thread_limit = 0;
  /// The device's own. Null for the host's.
  const config::TaskControls* controls = nullptr;
};

/// Runs a target region on this thread, as if the program had just begun there.
void run_as_initial_task(const DeviceContext& context, FunctionRef<void()> region);

}  // namespace heddle::core
