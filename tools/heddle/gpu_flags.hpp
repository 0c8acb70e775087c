#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// Clang's flags for `--offload=gpu` or an architecture such as `--offload=sm_90`. Throws a `Failure` for any other.
std::vector<std::string> clang_gpu_flags(const std::string& device);

}  // namespace heddle::command
