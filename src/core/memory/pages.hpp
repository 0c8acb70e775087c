#pragma once

#include <cstddef>

#include "config/allocator_traits.hpp"

namespace heddle::core {

/// Whether a block needs whole pages, to be locked or to be put on certain NUMA nodes. On a machine with one kind of
/// memory every space is the heap.
bool needs_own_pages(const config::AllocatorTraits& traits, std::size_t size);

/// Zeroed pages that have those traits, or null.
void* map_pages(const config::AllocatorTraits& traits, std::size_t size);
void unmap_pages(void* pages, std::size_t size);

}  // namespace heddle::core
