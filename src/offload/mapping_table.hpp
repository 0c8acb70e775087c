#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>

#include "offload/address.hpp"
#include "offload/source.hpp"

namespace heddle::offload {

struct DeviceBlock {
  DeviceAddress address = DeviceAddress::kNull;
  std::size_t size = 0;
};

/// A range of host memory and its copy on a device.
struct Mapping {
  enum class Owner : std::uint8_t {
    kConstructs,  ///< It ends with its last reference.
    kImage,       ///< A `declare target` variable or function.
    kProgram,     ///< From omp_target_associate_ptr.
  };

  /// `references` counts ordinary references in its low half, and those that hold in its high half.
  static constexpr std::uint64_t kReference = 1;
  static constexpr std::uint64_t kHold = std::uint64_t{1} << 32;

  DeviceAddress translate(HostAddress address) const { return device + (address - range.begin); }

  HostRange range;
  HostAddress base;  ///< What the program indexes from. Pointers between this and `range` also translate.
  DeviceAddress device = DeviceAddress::kNull;
  std::atomic<std::uint64_t> references{0};
  std::atomic<std::uint32_t> pins{0};  ///< Updates that are copying it without having made it busy.
  std::atomic<bool> busy{false};       ///< A construct is copying it, and all others wait.
  Owner owner = Owner::kConstructs;

  // Where the construct that holds the lock for writing keeps its notes on this mapping. May be stale.
  std::uint32_t use_index = 0;
  std::uint32_t copy_index = 0;

  DeviceBlock block;  ///< What was allocated for it.
  Name name;
  Site site;
  /// The attached pointers inside it, and their values on the device. Copies leave them as they are on both sides.
  std::map<HostAddress, DeviceAddress> attached;
};

/// The mappings of one device. They never overlap, and do not move.
class MappingTable {
 public:
  MappingTable() = default;
  MappingTable(const MappingTable&) = delete;
  MappingTable& operator=(const MappingTable&) = delete;

  /// The lowest mapping that overlaps `range`, which is not empty.
  Mapping* find_overlapping(HostRange range) { return if_overlapping(by_end_.upper_bound(range.begin), range); }

  /// The same for a writer, and with no search when successive calls find successive mappings.
  Mapping* find_overlapping_in_turn(HostRange range) { return if_overlapping(seek(range.begin), range); }

  /// The mapping that `pointer` points into, or else a neighbour that is indexed from there.
  Mapping* find_for_pointer(HostAddress pointer);

  /// Makes a mapping that covers `range`, and that replaces all those it overlaps. `merged` is set if there were any.
  Mapping& cover(HostRange range, HostAddress base, bool& merged);

  void erase(const Mapping& mapping);

  template <typename Visitor>
  void for_each(Visitor&& visit) {
    for (auto& [end, mapping] : by_end_) visit(mapping);
  }

 private:
  using Map = std::map<HostAddress, Mapping>;

  Mapping* if_overlapping(Map::iterator next, HostRange range) {
    return next != by_end_.end() && next->second.range.begin < range.end ? &next->second : nullptr;
  }
  /// Moves the finger to the first mapping that ends after `address`.
  Map::iterator seek(HostAddress address);

  Map by_end_;
  /// Where a writer last was. The pointees of an array of structures mostly come in the order of their addresses.
  Map::iterator finger_ = by_end_.end();
};

}  // namespace heddle::offload
