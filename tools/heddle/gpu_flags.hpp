#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heddle::command {

/// Clang's flags for `--offload=gpu` or an architecture such as `--offload=sm_90`. Empty for any other device.
std::optional<std::vector<std::string>> clang_gpu_flags(const std::string& device);

}  // namespace heddle::command
