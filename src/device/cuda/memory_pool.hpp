#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

#include "device/cuda/driver.hpp"

namespace heddle::device::cuda {

/// Device memory that is reused, because the driver takes long to allocate and stops all streams to free.
///
/// Small blocks are cut from slabs, which stay. Large ones are the driver's own, and go back to it when too many lie
/// idle or when it runs out. The device's context must be current.
class MemoryPool {
 public:
  Result<Pointer> allocate(std::size_t size);
  void release(Pointer address, std::size_t size);

 private:
  Result<Pointer> allocate_from_driver(std::size_t size);
  void free_idle_large_blocks();

  std::mutex mutex_;
  std::map<std::size_t, std::vector<Pointer>> idle_;  ///< By rounded size.
  std::size_t idle_large_bytes_ = 0;
  Pointer slab_rest_ = 0;
  std::size_t slab_rest_bytes_ = 0;
};

}  // namespace heddle::device::cuda
