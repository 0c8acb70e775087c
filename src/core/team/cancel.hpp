#pragma once

#include "base/compiler.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"

namespace heddle::core {

using events::Cancellable;

/// Cancels the innermost construct of that kind. False, with no effect, unless OMP_CANCELLATION allows it.
bool cancel(const Thread& thread, Cancellable construct, CodeAddress caller);

/// Whether the thread should leave the innermost construct of that kind.
bool is_cancelled(const Thread& thread, Cancellable construct);

/// The same, at a `cancellation point`.
bool detect_cancellation(const Thread& thread, Cancellable construct, CodeAddress caller);

}  // namespace heddle::core
