#include "profile/transfers.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <utility>

namespace heddle::profile {

bool TransferHistory::repeats(int device, const void* data, std::size_t size) {
  constexpr std::size_t kSlots = 1 << 16;
  const std::array<std::uint64_t, 3> range{static_cast<std::uint64_t>(device), reinterpret_cast<std::uintptr_t>(data),
                                           size};
  const Transfer transfer{XXH3_64bits(range.data(), sizeof range), XXH3_64bits(data, size)};
  const std::lock_guard guard(mutex_);
  latest_.resize(kSlots);
  const Transfer earlier = std::exchange(latest_[transfer.range % kSlots], transfer);
  return earlier.range == transfer.range && earlier.contents == transfer.contents;
}

}  // namespace heddle::profile
