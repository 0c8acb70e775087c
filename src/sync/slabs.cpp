#include "sync/slabs.hpp"

namespace heddle::sync {

Slabs::Block* Slabs::refill(SizeClass size_class) {
  // Acquire: pairs with the release in `deliver`.
  if (Block* returned = returned_[index_of(size_class)].exchange(nullptr, std::memory_order_acquire)) return returned;

  const std::size_t size = size_of(size_class);
  const std::size_t blocks = size <= kLargeStep ? 16 : 4;
  auto* chunk = static_cast<std::byte*>(operator new(kCacheLine + blocks * size, std::align_val_t{kCacheLine}));
  chunks_ = new (chunk) Block{chunks_};
  Block* first = nullptr;
  for (std::size_t block = blocks; block-- > 0;) first = new (chunk + kCacheLine + block * size) Block{first};
  return first;
}

void Slabs::send_home(void* memory, SizeClass size_class, Slabs& owner) {
  constexpr std::uint32_t kBatchSize = 32;
  Batch& batch = outgoing_[index_of(size_class)];
  if (batch.count != 0 && batch.owner != &owner) deliver(batch, size_class);
  batch.first = new (memory) Block{batch.first};
  if (batch.count++ == 0) {
    batch.owner = &owner;
    batch.last = batch.first;
  }
  if (batch.count == kBatchSize) deliver(batch, size_class);
}

void Slabs::deliver(Batch& batch, SizeClass size_class) {
  Atomic<Block*>& returned = batch.owner->returned_[index_of(size_class)];
  batch.last->next = returned.load(std::memory_order_relaxed);
  // Release: pairs with the acquire in `refill`.
  while (!returned.compare_exchange_weak(batch.last->next, batch.first, std::memory_order_release,
                                         std::memory_order_relaxed)) {
  }
  batch = {};
}

}  // namespace heddle::sync
