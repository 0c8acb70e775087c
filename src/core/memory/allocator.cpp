#include "core/memory/allocator.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "base/math.hpp"
#include "base/text.hpp"
#include "core/memory/address_map.hpp"
#include "core/memory/pages.hpp"
#include "os/report.hpp"

namespace heddle::core {

/// What `release` needs to know. It lies just before the program's bytes, unless the host cannot write there.
struct alignas(std::max_align_t) Allocator::Block {
  enum class Backing : std::uint8_t { kHeap, kPages, kDevice };

  void* start;
  std::size_t size;  ///< As the program asked for it.
  Allocator* owner;
  std::uint8_t alignment_bits;
  Backing backing;
  bool pooled;

  std::size_t alignment() const { return std::size_t{1} << alignment_bits; }
  /// What it costs its pool.
  std::size_t charge() const { return size + sizeof(Block); }
  /// With the room for this record and for aligning. Every backing aligns at least as `malloc` does.
  std::size_t gross_size() const { return charge() + alignment() - alignof(Block); }

  static Block& before(void* memory) { return static_cast<Block*>(memory)[-1]; }
  static AddressMap<Block> inaccessible;
};

constinit AddressMap<Allocator::Block> Allocator::Block::inaccessible;

namespace {

constinit Allocator default_memory({.fallback = config::Fallback::kNull});

/// Beyond this, sums of a size and an alignment could wrap.
constexpr std::size_t kLargestRequest = SIZE_MAX / 4;

}  // namespace

void* Allocator::allocate(std::size_t size, std::size_t alignment) {
  if (is_plain_ && alignment <= alignof(Block) && size - 1 < kLargestRequest) [[likely]] {
    if (void* start = std::malloc(sizeof(Block) + size)) {
      return new (start) Block{start, size, this, std::countr_zero(alignof(Block)), Block::Backing::kHeap, false} + 1;
    }
  }
  return allocate(size, alignment, false, 0);
}

void* Allocator::allocate(std::size_t size, std::size_t alignment, bool zeroed, std::size_t credit) {
  if (size == 0) return nullptr;
  alignment = std::max({alignment, traits_.alignment, alignof(Block)});
  if (void* memory = allocate_without_fallback(size, alignment, zeroed, credit)) return memory;
  switch (traits_.fallback) {
    case config::Fallback::kNull: break;
    case config::Fallback::kDefaultMemory: return default_memory.allocate(size, alignment, zeroed, 0);
    case config::Fallback::kAllocator: return fallback_->allocate(size, alignment, zeroed, 0);
    case config::Fallback::kAbort:
      os::fatal("an allocator whose fallback is abort_fb cannot provide %s bytes", with_commas(size).c_str());
  }
  return nullptr;
}

void* Allocator::allocate_without_fallback(std::size_t size, std::size_t alignment, bool zeroed, std::size_t credit) {
  if (size > kLargestRequest || alignment > kLargestRequest) return nullptr;
  const bool accessible = source_.memory == nullptr || source_.memory->host_can_access;
  if (zeroed && !accessible) os::fatal("omp_calloc cannot clear memory that only a device can access");

  Block block{.size = size,
              .owner = this,
              .alignment_bits = static_cast<std::uint8_t>(std::countr_zero(alignment)),
              .pooled = traits_.pool_size != SIZE_MAX};
  if (block.pooled && !take_from_pool(block.charge(), credit)) return nullptr;
  if (!obtain(block, zeroed)) {
    if (block.pooled) pool_used_.fetch_sub(block.charge(), std::memory_order_relaxed);
    return nullptr;
  }
  auto* memory =
      reinterpret_cast<void*>(align_up(reinterpret_cast<std::uintptr_t>(block.start) + sizeof block, alignment));
  if (accessible) {
    Block::before(memory) = block;
  } else {
    Block::inaccessible.insert(memory, block);
  }
  return memory;
}

bool Allocator::take_from_pool(std::size_t size, std::size_t credit) {
  std::size_t used = pool_used_.load(std::memory_order_relaxed);
  do {
    if (used - credit + size > traits_.pool_size) return false;
  } while (!pool_used_.compare_exchange_weak(used, used + size, std::memory_order_relaxed));
  return true;
}

bool Allocator::obtain(Block& block, bool zeroed) const {
  const std::size_t size = block.gross_size();
  if (source_.memory != nullptr) {
    block.backing = Block::Backing::kDevice;
    block.start = source_.memory->allocate(size, source_.device);
    if (zeroed && block.start != nullptr) std::memset(block.start, 0, size);
  } else if (needs_own_pages(traits_, block.size)) {
    block.backing = Block::Backing::kPages;
    block.start = map_pages(traits_, size);
  } else {
    block.backing = Block::Backing::kHeap;
    block.start = zeroed ? std::calloc(1, size) : std::malloc(size);
  }
  return block.start != nullptr;
}

void* Allocator::reallocate(void* memory, std::size_t size, Allocator* target) {
  const auto refuse = [] { os::fatal("omp_realloc cannot copy memory that only a device can access"); };
  if (Block::inaccessible.take(memory)) refuse();
  const Block old = Block::before(memory);
  if (target == nullptr) target = old.owner;
  if (target->source_.memory != nullptr && !target->source_.memory->host_can_access) refuse();

  // Fortran reallocates on assignment, and the variable's align clause still holds.
  const bool stays = target == old.owner;
  void* moved = target->allocate(size, stays ? old.alignment() : 1, false, stays && old.pooled ? old.charge() : 0);
  if (moved != nullptr) std::memcpy(moved, memory, std::min(size, old.size));
  if (moved != nullptr || size == 0) release(memory);
  return moved;
}

void Allocator::release(void* memory) {
  if (memory == nullptr) return;
  const std::optional<Block> elsewhere = Block::inaccessible.take(memory);
  const Block& block = elsewhere ? *elsewhere : Block::before(memory);
  if (block.pooled) block.owner->pool_used_.fetch_sub(block.charge(), std::memory_order_relaxed);
  switch (block.backing) {
    case Block::Backing::kHeap: std::free(block.start); break;
    case Block::Backing::kPages: unmap_pages(block.start, block.gross_size()); break;
    case Block::Backing::kDevice: block.owner->source_.memory->release(block.start, block.owner->source_.device); break;
  }
}

}  // namespace heddle::core
