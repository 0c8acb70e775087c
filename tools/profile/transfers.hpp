#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

namespace heddle::profile {

/// Remembers what the latest transfers carried, in a table of fixed size where a new range may displace an old one.
class TransferHistory {
 public:
  /// Notes a transfer, in either direction, after which the host holds `data`. Says whether the previous transfer
  /// between that range and that device carried the same bytes.
  bool repeats(int device, const void* data, std::size_t size);

 private:
  struct Transfer {
    std::uint64_t range = 0;
    std::uint64_t contents = 0;
  };

  std::mutex mutex_;
  std::vector<Transfer> latest_;
};

}  // namespace heddle::profile
