#pragma once

#include "check/hooks.hpp"
#include "check/session.hpp"

namespace heddle::check {

/// From now on instrumented host code tells `session` of its accesses to mapped data.
void watch_host(Session& session, Hooks& hooks);

/// A copy from a device has written host memory, which is news to every device but `source`. Under the session's lock.
void note_delivery(std::uintptr_t address, std::size_t size, const Checker* source);

}  // namespace heddle::check
