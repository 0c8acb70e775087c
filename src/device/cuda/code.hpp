// From an image to what the driver loads.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/gpu_settings.hpp"
#include "device/device.hpp"

namespace heddle::device::cuda {

/// `capability` is 90 for sm_90.
Status check_runs_on(const Image& image, int capability);

Result<std::string> compile_to_ptx(const Image& image, int capability, const config::GpuSettings& settings);

/// Whether ptxas found a kernel whose need of stack it could not work out.
bool has_unbounded_stack(std::span<const std::byte> cubin);

/// The names of a cubin's variables that start with `prefix` and end in "_PRIORITY", lowest first. That is how LLVM
/// lists constructors and destructors there.
std::vector<std::string> symbols_by_priority(std::span<const std::byte> cubin, std::string_view prefix);

}  // namespace heddle::device::cuda
