#pragma once

#include <cstddef>
#include <cstdio>
#include <span>
#include <string>

#include "base/result.hpp"

namespace heddle::profile {

/// Writes the timelines at `paths` as one, on the wall clock and from the start of the earliest process. A process
/// whose number an earlier one has gets another. Gives how many processes there are. It needs little memory.
Result<std::size_t> merge_traces(std::span<const std::string> paths, std::FILE* output);

}  // namespace heddle::profile
