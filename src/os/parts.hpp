#pragma once

#include <string_view>

namespace heddle::os {

/// What a user must install to get this file of lib/heddle. The parts are the components of cmake/Install.cmake.
constexpr const char* how_to_install(std::string_view file) {
  if (file.starts_with("../") || file.starts_with("audit")) return "install Heddle again";
  if (file.starts_with("hwloc")) return "install hwloc 2.5 or later, and a Heddle that was built with it";
  for (const std::string_view name : {"cuda", "emu", "mend-flang", "nvptx"}) {
    if (file.starts_with(name)) return "install the package heddle-gpu, or build Heddle with -DHEDDLE_BUILD_GPU=ON";
  }
  if (file.starts_with("instrument"))
    return "install the package heddle-tools, or build Heddle with -DHEDDLE_BUILD_TOOLS=ON -DHEDDLE_BUILD_GPU=ON";
  if (file.starts_with("profile"))
    return "install the package heddle-tools, or build Heddle with -DHEDDLE_BUILD_TOOLS=ON and LLVM's omp-tools.h";
  return "install the package heddle-tools, or build Heddle with -DHEDDLE_BUILD_TOOLS=ON";
}

}  // namespace heddle::os
