#pragma once

#include <cstdint>

#include "base/compiler.hpp"

namespace heddle::ompt {

/// Results of `omp_control_tool`, besides the tool's own.
inline constexpr int kNoTool = -2;
inline constexpr int kNoCallback = -1;

/// `omp_control_tool`.
int control_tool(std::uint64_t command, std::uint64_t modifier, void* argument, CodeAddress caller);

}  // namespace heddle::ompt
