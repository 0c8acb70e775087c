#pragma once

#include "sync/mutex.hpp"

namespace heddle::core {

/// From now on, `fork` holds `mutex` while it copies the process, so the child finds what it guards whole and free.
/// `in_child`, if given, runs there while the mutex is still held. The mutex must never be destroyed, and a second
/// call for it does nothing. Mutexes may nest in any order.
void hold_across_fork(sync::Mutex& mutex, void (*in_child)() = nullptr);

}  // namespace heddle::core
