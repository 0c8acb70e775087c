#pragma once

#include <omp-tools.h>

namespace heddle::ompt {

/// Asks the tools in the process, and then those in OMP_TOOL_LIBRARIES, until one wants to run. Null if none does.
ompt_start_tool_result_t* discover_tool();

}  // namespace heddle::ompt
