#pragma once

#include "helper/server.hpp"

namespace heddle::helper {

/// From now on every fault of this thread, and of those that are started later, goes to `server`.
void report_faults_to(Server& server);

}  // namespace heddle::helper
