#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "record/range.hpp"

namespace heddle::record {

/// Appends the runs in which two equally long pieces of memory differ, counting from `offset`. A run starts and ends
/// with a byte that differs, and takes in gaps too short to be worth a run of their own. Gives how many bytes differ.
std::uint64_t find_runs(ByteView before, ByteView after, std::uint64_t offset, std::vector<Range>& runs);

/// The offset of the first byte that differs, or the size if none does.
std::size_t first_difference(ByteView left, ByteView right);

/// What turns one piece of memory into another. The two parts are apart because each compresses better alone.
struct Difference {
  ByteView runs;    ///< For each run, its distance from the one before and its length, both in LEB128.
  ByteView values;  ///< The runs' new bytes, end to end.
};

/// Keeps its buffers from one difference to the next.
class DifferenceEncoder {
 public:
  /// `runs` are ascending offsets in `after`. The result lasts until `after` changes or the next call.
  Difference encode(std::span<const Range> runs, ByteView after);

 private:
  Bytes runs_;
  Bytes values_;
};

/// The offsets that `Difference::runs` covers, with the gaps that are shorter than `shortest_gap`.
std::vector<Range> outline_of(ByteView runs, std::uint64_t shortest_gap);

/// `memory` grows with zeros as far as the runs reach. Throws `Damage` if that is past `kChunkBytes`, or if the parts
/// of the difference do not fit each other.
void apply_difference(const Difference& difference, Bytes& memory);

}  // namespace heddle::record
