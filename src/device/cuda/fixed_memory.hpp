#pragma once

#include <mutex>
#include <set>

#include "device/cuda/driver.hpp"

namespace heddle::device::cuda {

/// Device memory at addresses that the caller chooses, which a recording needs. It is never given back.
class FixedMemory {
 public:
  /// The device's context must be current.
  Status map(int device, Pointer address, std::size_t size);

 private:
  std::mutex mutex_;
  std::set<Pointer> reserved_;  ///< The starts of whole terabytes, so that one copy can span neighbouring ranges.
};

}  // namespace heddle::device::cuda
