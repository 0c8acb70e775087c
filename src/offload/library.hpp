#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "offload/address.hpp"

namespace heddle::offload {

/// Something that the host knows by its address, and an image by its name.
struct Symbol {
  enum class Kind : std::uint8_t { kKernel, kVariable, kIndirectFunction };

  HostAddress address;
  const char* name;
  std::size_t size;
  Kind kind;
};

/// The device code of one executable or shared object.
struct Library {
  const Symbol* find_kernel(HostAddress address) const;

  /// "./app has an NVIDIA cubin and LLVM bitcode".
  std::string describe_images() const;

  const void* identity;  ///< An address inside it.
  std::vector<device::Image> images;
  std::vector<Symbol> kernels;  ///< By address.
  std::vector<Symbol> globals;
  bool requires_unified_memory = false;
};

}  // namespace heddle::offload
