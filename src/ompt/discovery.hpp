#pragma once

#include <omp-tools.h>

namespace heddle::ompt {

bool has_thread_sanitizer();

/// False if `discover_tool` is sure to do nothing. It calls no tool, and waits for any library that is being loaded.
bool may_have_tool();

/// Asks the tools in the process, and then those in OMP_TOOL_LIBRARIES, until one wants to run. Null if none does.
ompt_start_tool_result_t* discover_tool();

}  // namespace heddle::ompt
