#pragma once

#include <cstddef>
#include <span>

#include "offload/target.hpp"

/// Copies that the program asks for by address. They have happened when the call returns.
namespace heddle::offload {

/// An address on a target, or with a null target on the host.
struct Place {
  Place operator+(std::size_t offset) const { return {target, address + offset}; }

  Target* target;
  std::byte* address;
};

void copy(Place destination, Place source, std::size_t size);

/// One dimension of a box inside two arrays, in elements.
struct BoxDimension {
  std::size_t length;
  std::size_t destination_offset, destination_extent;
  std::size_t source_offset, source_extent;
};

/// The outermost dimension comes first.
void copy_box(Place destination, Place source, std::size_t element_size, std::span<const BoxDimension> dimensions);

void fill(Place destination, std::byte value, std::size_t size);

}  // namespace heddle::offload
