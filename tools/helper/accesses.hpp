#pragma once

#include "check/hooks.hpp"
#include "helper/server.hpp"

namespace heddle::helper {

/// From now on instrumented kernels keep the arena's notes, and ask `server` about accesses that look wrong.
/// False if the notes cannot be mapped.
bool check_accesses(check::Hooks& hooks, const device::isolated::Arena& arena, Server& server);

}  // namespace heddle::helper
