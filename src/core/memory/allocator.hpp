#pragma once

#include <atomic>
#include <cstddef>

#include "config/allocator_traits.hpp"

namespace heddle::core {

/// Memory that a device provides. The offload layer supplies the functions.
struct DeviceMemory {
  void* (*allocate)(std::size_t size, int device);
  void (*release)(void* memory, int device);
  bool host_can_access;
};

/// Where an allocator's memory comes from, if not from the host's heap.
struct MemorySource {
  const DeviceMemory* memory = nullptr;
  int device = 0;
};

/// An OpenMP memory allocator. Each block records how to free it, so freeing needs no allocator.
class Allocator {
 public:
  /// `fallback` is the allocator that `traits.fallback_allocator` names.
  constexpr explicit Allocator(const config::AllocatorTraits& traits, MemorySource source = {},
                               Allocator* fallback = nullptr)
      : traits_(traits),
        source_(source),
        fallback_(fallback),
        is_plain_(source.memory == nullptr && is_plain(traits)) {}

  /// Null if `size` is 0, or if there is no memory and the fallback says so. `alignment` is a power of two.
  void* allocate(std::size_t size, std::size_t alignment = 1);
  void* allocate_zeroed(std::size_t size, std::size_t alignment = 1) { return allocate(size, alignment, true, 0); }

  /// Moves a block, which must not be null, into `target` or else its own allocator. On failure the block stays.
  static void* reallocate(void* memory, std::size_t size, Allocator* target);

  static void release(void* memory);

 private:
  struct Block;

  static constexpr bool is_plain(const config::AllocatorTraits& traits) {
    constexpr config::AllocatorTraits kPlain;
    return traits.space == kPlain.space && traits.partition == kPlain.partition && !traits.pinned &&
           traits.pool_size == kPlain.pool_size && traits.alignment <= alignof(std::max_align_t);
  }

  /// `credit` bytes of the pool are about to be given back.
  void* allocate(std::size_t size, std::size_t alignment, bool zeroed, std::size_t credit);
  void* allocate_without_fallback(std::size_t size, std::size_t alignment, bool zeroed, std::size_t credit);
  bool take_from_pool(std::size_t size, std::size_t credit);
  bool obtain(Block& block, bool zeroed) const;

  config::AllocatorTraits traits_;
  MemorySource source_;
  Allocator* fallback_;
  /// All its blocks can come straight from `malloc`.
  bool is_plain_;
  std::atomic<std::size_t> pool_used_{0};
};

}  // namespace heddle::core
