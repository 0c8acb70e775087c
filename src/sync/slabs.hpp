#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

// The address sanitizer sees a use after free only of what came from the heap.
inline constexpr bool kSlabsAreBypassed = __has_feature(address_sanitizer);

/// One thread's supply of small blocks, in whole cache lines. A block that another thread frees goes back to its
/// owner in a batch, so a thread never holds much more than it once had in use. It must outlive all its blocks.
///
/// Invariant: a free block is on one list: its owner's `free_`, another thread's `outgoing_`, or its owner's
/// `returned_`. Others only add to `returned_`, and the owner only empties it.
class Slabs {
 public:
  /// Sizes go up by a cache line at first, and then by the largest of those.
  enum class SizeClass : std::uint8_t {};
  static constexpr std::size_t kLargest = 8192;

  static constexpr SizeClass class_of(std::size_t size) {
    if (size <= kLargeStep) [[likely]]
      return static_cast<SizeClass>((size + kCacheLine - 1) / kCacheLine);
    return static_cast<SizeClass>(kSmallClasses + (size - 1) / kLargeStep);
  }

  HEDDLE_INLINE void* allocate(SizeClass size_class) {
    if (kSlabsAreBypassed) return operator new(size_of(size_class), std::align_val_t{kCacheLine});
    Block*& list = free_[index_of(size_class)];
    Block* block = list != nullptr ? list : refill(size_class);
    list = block->next;
    return block;
  }

  /// For a block of this thread's own.
  HEDDLE_INLINE void free(void* memory, SizeClass size_class) {
    if (kSlabsAreBypassed) return operator delete(memory, std::align_val_t{kCacheLine});
    Block*& list = free_[index_of(size_class)];
    list = new (memory) Block{list};
  }

  HEDDLE_INLINE void free(void* memory, SizeClass size_class, Slabs& owner) {
    if (&owner == this || kSlabsAreBypassed) {
      free(memory, size_class);
    } else {
      send_home(memory, size_class, owner);
    }
  }

 private:
  static constexpr std::size_t kLargeStep = 1024;
  static constexpr std::size_t kSmallClasses = kLargeStep / kCacheLine;
  static constexpr std::size_t kClasses = kSmallClasses + kLargest / kLargeStep;

  struct Block {
    Block* next;
  };
  struct Batch {
    Slabs* owner = nullptr;
    Block* first = nullptr;
    Block* last = nullptr;
    std::uint32_t count = 0;
  };

  static std::size_t index_of(SizeClass size_class) { return std::to_underlying(size_class); }
  static std::size_t size_of(SizeClass size_class) {
    const std::size_t index = index_of(size_class);
    return index <= kSmallClasses ? index * kCacheLine : (index - kSmallClasses + 1) * kLargeStep;
  }
  Block* refill(SizeClass size_class);
  void send_home(void* memory, SizeClass size_class, Slabs& owner);
  static void deliver(Batch& batch, SizeClass size_class);

  std::array<Block*, kClasses> free_{};
  std::array<Batch, kClasses> outgoing_{};
  Block* chunks_ = nullptr;  // Keeps the memory reachable for leak checkers.
  alignas(kFalseSharingRange) std::array<Atomic<Block*>, kClasses> returned_{};
};

}  // namespace heddle::sync
