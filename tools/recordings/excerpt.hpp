#pragma once

#include <string>

#include "recordings/compare.hpp"

namespace heddle::recordings {

/// Throws a `Problem` if there is such a file, unless --force was given.
void require_free(const Request& request, const std::string& path);

/// Writes a recording of one launch, with nothing of what lies between its variables. The file appears only once it is
/// whole. `after` is read if the launch has output.
void write_excerpt(Recording& recording, const Launch& launch, const Memory& after, const std::string& path);

}  // namespace heddle::recordings
