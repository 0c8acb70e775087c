// Puts into words what kernels left in host memory.
#pragma once

#include <string>
#include <string_view>

#include "device/gpu/abi.hpp"
#include "device/gpu/launch_shape.hpp"

namespace heddle::device::gpu {

/// "main_l12", without the prefix that only makes the name unique.
std::string_view short_kernel_name(std::string_view name);

/// "main_l12 (SPMD mode, 4 teams of 128 threads)".
std::string describe_launch(std::string_view kernel, ExecutionMode mode, const Shape& shape);

/// Prints the lines that follow `buffer` to standard error, and empties it.
void drain_trace(TraceBuffer& buffer);

/// Empty if no kernel has stopped itself.
std::string describe_failure(const Failure& failure);

}  // namespace heddle::device::gpu
