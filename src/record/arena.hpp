#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "base/function_ref.hpp"
#include "base/result.hpp"
#include "record/range.hpp"

namespace heddle::record {

/// Each device has this many addresses of its own, where neither Linux, AddressSanitizer nor NVIDIA's driver put
/// anything.
inline constexpr std::uint64_t kArenaBytes = std::uint64_t{1} << 40;
inline constexpr int kMostDevices = 48;
inline constexpr Range kArenas = Range::of(0x2000'0000'0000, kMostDevices* kArenaBytes);

/// Every block starts at a multiple of this.
inline constexpr std::uint64_t kBlockAlignment = 128;

/// Parcels out a device's addresses. The same requests always get the same answers, and freed addresses come back.
class Arena {
 public:
  explicit Arena(int device_number) : extent_(Range::of(kArenas.begin + device_number * kArenaBytes, 0)) {}

  /// Calls `extend` with whole chunks, if it needs more memory behind its addresses.
  /// The block is aligned for any type that could have its size, up to a page.
  Result<Range> allocate(std::uint64_t size, FunctionRef<Status(Range)> extend);
  void release(Range block);

  /// What has memory behind it.
  Range extent() const { return extent_; }

 private:
  void add_hole(Range hole);
  void remove_hole(Range hole);

  Range extent_;
  std::map<std::uint64_t, std::uint64_t> hole_begin_by_end_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> holes_by_size_;  ///< Size, then address.
};

/// `Device::map_at`, for a device whose memory is this process's.
Status map_host_memory(Range range);

}  // namespace heddle::record
