#pragma once

#include <cstddef>
#include <span>

#include "base/small_vector.hpp"
#include "offload/mapping_table.hpp"
#include "offload/stream.hpp"

namespace heddle::offload {

/// The copies of one construct in one direction. They are planned under the table's lock and made outside it.
/// Neighbours in one mapping become one copy, and attached pointers are never overwritten, not even for a moment.
class CopyPlan {
 public:
  bool empty() const { return copies_.empty(); }

  /// `range` lies in `mapping`. `exclusive` says that the caller holds the lock for writing.
  void add(Mapping& mapping, HostRange range, Name name, bool exclusive);

  /// The last step under the lock: notes the attached pointers that the copies cover.
  void seal();

  /// These return when the data has arrived.
  void copy_to_device(Stream& stream) const;
  void copy_to_host(Stream& stream) const;

 private:
  struct Pointer {
    HostAddress address;
    DeviceAddress device_value;
  };

  struct Copy {
    HostRange range;
    DeviceAddress device;
    const Mapping* mapping;  ///< Valid until `seal`.
    Name name;
    std::size_t pointers_end = 0;  ///< Its pointers follow those of the copy before it.
  };

  /// Part of a copy. One with pointers in it goes through a buffer.
  struct Piece {
    HostRange range;
    DeviceAddress device;
    std::span<const Pointer> pointers;
  };

  template <typename Visitor>
  void for_each_piece(Visitor&& visit) const;
  void report(const Stream& stream, const char* direction) const;

  SmallVector<Copy, 16> copies_;
  SmallVector<Pointer, 16> pointers_;
};

}  // namespace heddle::offload
