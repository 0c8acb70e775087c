#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace heddle::record {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

/// Memory is stored in aligned chunks of this size. The file format fixes it.
inline constexpr std::uint64_t kChunkBytes = std::uint64_t{2} << 20;

constexpr std::uint64_t chunk_of(std::uint64_t address) { return address - address % kChunkBytes; }

/// Device addresses or offsets, from `begin` up to but without `end`.
struct Range {
  static constexpr Range of(std::uint64_t begin, std::uint64_t size) { return {begin, begin + size}; }

  std::uint64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  bool contains(std::uint64_t address) const { return begin <= address && address < end; }
  Range intersection(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool operator==(const Range&) const = default;

  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Visits the parts that chunks cut `range` into.
template <typename Visitor>
void for_each_chunk_part(Range range, Visitor&& visit) {
  for (std::uint64_t chunk = chunk_of(range.begin); chunk < range.end && !range.empty(); chunk += kChunkBytes) {
    visit(range.intersection(Range::of(chunk, kChunkBytes)));
  }
}

/// A set of addresses, as ranges that neither overlap nor touch.
class RangeSet {
 public:
  void add(Range range);
  void remove(Range range);
  bool overlaps(Range range) const {
    const auto next = begin_by_end_.upper_bound(range.begin);
    return next != begin_by_end_.end() && next->second < range.end;
  }
  bool contains(std::uint64_t address) const { return overlaps(Range::of(address, 1)); }
  void clear() { begin_by_end_.clear(); }

  /// Visits, in order, the parts of `window` that are in the set.
  template <typename Visitor>
  void for_each_in(Range window, Visitor&& visit) const {
    for (auto next = begin_by_end_.upper_bound(window.begin); next != begin_by_end_.end() && next->second < window.end;
         ++next) {
      visit(window.intersection({next->second, next->first}));
    }
  }

  template <typename Visitor>
  void for_each(Visitor&& visit) const {
    for_each_in({0, UINT64_MAX}, visit);
  }

 private:
  std::map<std::uint64_t, std::uint64_t> begin_by_end_;
};

}  // namespace heddle::record
