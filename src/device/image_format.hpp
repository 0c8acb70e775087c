#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "device/device.hpp"

namespace heddle::device {

enum class ImageFormat : std::uint8_t { kHostElf, kCubin, kBitcode, kForeignElf, kUnknown };

ImageFormat format_of(std::span<const std::byte> bytes);

/// Takes the code out of LLVM's offload container, if it is in one, and fills in what the bytes say of their target.
Image identify_image(std::span<const std::byte> bytes);

/// "an NVIDIA cubin", for messages.
std::string describe(const Image& image);

}  // namespace heddle::device
