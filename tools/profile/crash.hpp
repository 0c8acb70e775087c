#pragma once

namespace heddle::profile {

/// Calls `rescue` on each signal that may end the process, and then does what would have happened anyway. When the
/// process is sure to die, `rescue` is told so. `in_runtime` is any address in the runtime's code.
void watch_for_crashes(void (*rescue)(bool is_fatal), const void* in_runtime);

}  // namespace heddle::profile
