#pragma once

#include <vector>

#include "base/function_ref.hpp"
#include "config/setting_table.hpp"
#include "config/topology.hpp"

namespace heddle::config {

/// Turns `settings.place_request` into `settings.places`, and counts `settings.processors`. Turns binding off if no
/// place is left. Calls `read` only if the request needs it.
void resolve_places(Settings& settings, FunctionRef<Result<Topology>()> read, std::vector<Complaint>& complaints);

}  // namespace heddle::config
