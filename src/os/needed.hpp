#pragma once

#include <string_view>

namespace heddle::os {

/// Whether the program, or a library that it has loaded, was linked against one whose name starts with `prefix`.
bool is_library_needed(std::string_view prefix);

}  // namespace heddle::os
