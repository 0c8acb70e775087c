#pragma once

#include <omp-tools.h>

namespace heddle::ompt {

/// The `lookup` that a tool's initializer gets. Null for an unknown name.
ompt_interface_fn_t find_entry_point(const char* name);

}  // namespace heddle::ompt
