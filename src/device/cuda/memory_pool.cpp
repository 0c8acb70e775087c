#include "device/cuda/memory_pool.hpp"

#include <algorithm>
#include <bit>

#include "base/math.hpp"
#include "base/text.hpp"

namespace heddle::device::cuda {
namespace {

constexpr std::size_t kSmallest = 256;  ///< The driver's own alignment.
constexpr std::size_t kLargestSmall = 256 << 10;
constexpr std::size_t kSlab = 2 << 20;
constexpr std::size_t kMostIdleLargeBytes = std::size_t{1} << 30;

std::size_t rounded(std::size_t size) {
  if (size <= kLargestSmall) return std::bit_ceil(std::max(size, kSmallest));
  return std::max(size, align_up(size, kLargestSmall));  // Rounding an absurd size wraps round.
}

}  // namespace

Result<Pointer> MemoryPool::allocate(std::size_t size) {
  size = rounded(size);
  const std::lock_guard lock(mutex_);
  if (const auto idle = idle_.find(size); idle != idle_.end() && !idle->second.empty()) {
    const Pointer address = idle->second.back();
    idle->second.pop_back();
    if (size > kLargestSmall) idle_large_bytes_ -= size;
    return address;
  }
  if (size > kLargestSmall) return allocate_from_driver(size);
  if (slab_rest_bytes_ < size) {
    Result<Pointer> slab = allocate_from_driver(kSlab);
    if (!slab) return slab;
    slab_rest_ = *slab;
    slab_rest_bytes_ = kSlab;
  }
  slab_rest_bytes_ -= size;
  return std::exchange(slab_rest_, slab_rest_ + size);
}

void MemoryPool::release(Pointer address, std::size_t size) {
  size = rounded(size);
  if (size > kMostIdleLargeBytes) {
    driver.cuMemFree(address);
    return;
  }
  const std::lock_guard lock(mutex_);
  if (size > kLargestSmall) {
    if (idle_large_bytes_ + size > kMostIdleLargeBytes) free_idle_large_blocks();
    idle_large_bytes_ += size;
  }
  idle_[size].push_back(address);
}

Result<Pointer> MemoryPool::allocate_from_driver(std::size_t size) {
  Pointer address = 0;
  Code code = driver.cuMemAlloc(&address, size);
  if (code == CUDA_ERROR_OUT_OF_MEMORY && idle_large_bytes_ != 0) {
    free_idle_large_blocks();
    code = driver.cuMemAlloc(&address, size);
  }
  if (code != CUDA_SUCCESS)
    return driver_error(code, format("allocate %s bytes on the GPU", with_commas(size).c_str()).c_str());
  return address;
}

void MemoryPool::free_idle_large_blocks() {
  const auto large = idle_.upper_bound(kLargestSmall);
  for (auto blocks = large; blocks != idle_.end(); ++blocks) {
    for (const Pointer address : blocks->second) driver.cuMemFree(address);
  }
  idle_.erase(large, idle_.end());
  idle_large_bytes_ = 0;
}

}  // namespace heddle::device::cuda
