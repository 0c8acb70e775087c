#pragma once

#include <span>
#include <string>

#include "base/result.hpp"
#include "config/gpu_settings.hpp"
#include "device/device.hpp"
#include "device/gpu/abi.hpp"

namespace heddle::device::gpu {

inline std::uint32_t instrumentation_for(const config::GpuSettings& settings) {
  return (settings.asserts ? kAsserts : 0U) | (settings.trace_categories != 0 ? kTracing : 0U);
}

/// What `compiler` makes of a bitcode image, from the disk cache if it has done that before.
///
/// A compiler is a program beside the module, built on bitcode/compiler.hpp. Being a process keeps LLVM out of the
/// user's, and a cached image needs no LLVM at all. The result may depend only on the image, the compiler and
/// `arguments`, and on the size and age of those that are absolute paths.
Result<std::string> compile(const char* compiler, std::span<const std::string> arguments, const Image& image,
                            const config::GpuSettings& settings);

}  // namespace heddle::device::gpu
