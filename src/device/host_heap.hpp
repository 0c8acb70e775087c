#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sync/mutex.hpp"

namespace heddle::device {

std::uint64_t physical_memory_bytes();

/// Device memory that is really the host's. Programs map the same large arrays again and again, and fresh pages cost
/// several times more than the copy into them, so the last few large blocks are kept for reuse.
class HostHeap {
 public:
  /// Aligned to a cache line. Null if the system has no more.
  void* allocate(std::size_t size);
  void release(void* block, std::size_t size);

  /// To be held across `fork`.
  sync::Mutex& mutex() { return mutex_; }

 private:
  using Pages = std::span<std::byte>;

  void* allocate_large(std::size_t size);
  void release_large(Pages pages);
  void shrink_spares_to(std::size_t count, std::uint64_t bytes);

  sync::Mutex mutex_;
  std::vector<Pages> spares_;  ///< Oldest first.
  std::uint64_t spare_bytes_ = 0;
  const std::uint64_t most_spare_bytes_ = physical_memory_bytes() / 16;
};

}  // namespace heddle::device
