#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "check/history.hpp"
#include "offload/map_item.hpp"

namespace heddle::check {

/// Some of a device's memory, and how it came to be.
struct Block {
  enum class Origin : std::uint8_t {
    kRegion,  ///< The private variables of a region.
    kMapping,
    kRoutine,
    kImage,  ///< A `declare target` variable.
  };

  std::uintptr_t end() const { return begin + size; }
  bool contains(std::uintptr_t address, std::size_t length = 1) const {
    return address - begin < size && length <= end() - address;
  }
  std::size_t distance_to(std::uintptr_t address) const {
    return address < begin ? begin - address : address - std::min(address, end() - 1);
  }

  std::string variable() const { return variable_in(name); }
  /// "'flux[0:250]'", or "a block of 2,000 bytes".
  std::string label() const;
  /// "8 bytes past the end of 'flux[0:250]'", for an address that is outside it or whose access runs on.
  std::string describe_miss(std::uintptr_t address) const;
  /// Lines for a report.
  std::string describe_life() const;

  std::uintptr_t begin;
  std::size_t size;
  int device;
  device::MemoryKind kind = device::MemoryKind::kDevice;
  Origin origin = Origin::kRegion;
  bool is_freed = false;         ///< It may not have gone back to the device yet.
  bool is_open_to_host = false;  ///< After a report, so that the program could go on.
  offload::MapFlags clause{};
  std::uint32_t spare_before = 0;  ///< Bytes round it that hold canaries.
  std::uint32_t spare_after = 0;
  std::uintptr_t host = 0;       ///< Where its original starts. Zero if it has none.
  std::uintptr_t host_base = 0;  ///< What the program indexes that from.
  std::size_t host_size = 0;     ///< Less than `size` if the section runs out of the host's object.
  const char* name = nullptr;
  Event allocation;
  Event release;
};

/// The blocks of all devices, and the latest of those that have gone. All but `find` are for reports, and slow.
class BlockTable {
 public:
  Block& add(const Block& block) { return live_.insert_or_assign(block.begin, block).first->second; }
  void retire(const Block& block);

  /// The live block that holds the address.
  Block* find(std::uintptr_t address);
  /// The one that an item of a launch stands for.
  Block* find(const offload::MapItem& item) {
    return find(static_cast<std::uintptr_t>(item.device_base +
                                            (item.mapping != nullptr ? item.begin - item.object_base() : 0)));
  }
  /// The block nearest to it: a live one, or else the latest to have been there. Null if there is none.
  const Block* nearest(std::uintptr_t address);
  /// The live or else the latest block whose original holds the address.
  const Block* copy_of(std::uintptr_t host_address) const;

  /// Lines for a report on the blocks that were at an address before `block`.
  std::string describe_earlier(std::uintptr_t address, const Block& block) const;

  const std::map<std::uintptr_t, Block>& live() const { return live_; }

 private:
  std::map<std::uintptr_t, Block> live_;
  std::deque<Block> gone_;  ///< The latest first.
};

}  // namespace heddle::check
