#include "abi/tgt/strided_update.hpp"

#include <algorithm>
#include <span>

#include "base/small_vector.hpp"
#include "os/report.hpp"

namespace heddle::abi {
namespace {

using offload::HostAddress;
using offload::MapItem;

/// The item has an array of these in place of its begin, the outermost first. A last one stands for the element.
struct Dimension {
  std::uint64_t first;
  std::uint64_t count;
  std::uint64_t stride;  ///< In bytes, times the section's step.
};

[[noreturn]] void refuse(const MapItem& item, offload::Site site, const char* missing, const char* hint) {
  const std::string name = describe(item.name);
  os::fatal("cannot update %s, because the compiler does not pass %s%s",
            name.empty() ? "a section with gaps" : name.c_str(), missing, explain(site, "", hint).c_str());
}

/// The item's size is the array's length if the innermost section's length is a constant, and otherwise that section's
/// bytes. So the end is found by its shape.
std::span<const Dimension> dimensions_of(const MapItem& item, offload::Site site) {
  constexpr std::size_t kMostDimensions = 32;
  const auto* all = static_cast<const Dimension*>(to_pointer(item.begin));
  for (std::size_t last = 1; last < kMostDimensions; ++last) {
    if (all[last].first != 0 || all[last].count != 1) continue;
    if (item.size == last + 1 || item.size == all[last - 1].count * all[last].stride) return {all, last + 1};
  }
  refuse(item, site, "its shape", "give each dimension a section or a subscript");
}

/// The address of the section's first element.
HostAddress start_of(const ClauseArrays& arrays, std::uint32_t index, std::span<const Dimension> dimensions,
                     offload::Site site) {
  const MapItem item = ClauseItems::item_at(arrays, index);
  const auto structure_of = [](std::int64_t type) { return static_cast<std::uint64_t>(type) >> 48; };
  const std::uint64_t structure = structure_of(arrays.types[index]);
  if (structure != 0 && !item.has_pointer()) {
    // An array in a structure has the structure's base. Only the entry that spans all named members says more.
    if (std::ranges::count(std::span(arrays.types, arrays.count), structure, structure_of) > 1) {
      refuse(item, site, "where it lies among the other members", "give this member a 'target update' of its own");
    }
    return offload::host_address(arrays.begins[structure - 1]);
  }
  // The size of an outer dimension's rows is not passed. It is the stride, unless there is a step.
  HostAddress start = item.object_base() + dimensions[dimensions.size() - 2].first * dimensions.back().stride;
  for (const Dimension& outer : dimensions.first(dimensions.size() - 2)) start = start + outer.first * outer.stride;
  return start;
}

/// Updates the pieces in batches, so that a section with many gaps needs little memory.
class Pieces {
 public:
  Pieces(offload::Target& target, offload::Site site, const MapItem& section)
      : target_(target), site_(site), piece_(section) {}

  void add_all(std::span<const Dimension> dimensions, HostAddress start) {
    const Dimension& outer = dimensions.front();
    if (dimensions.size() == 1) return add(start, outer.stride);
    if (dimensions.size() == 2 && outer.stride == dimensions.back().stride)
      return add(start, outer.count * outer.stride);
    for (std::uint64_t step = 0; step < outer.count; ++step)
      add_all(dimensions.subspan(1), start + step * outer.stride);
  }

  void flush() {
    if (!batch_.empty()) target_.update_data(batch_, site_);
    batch_.clear();
  }

 private:
  static constexpr std::size_t kBatch = 128;

  void add(HostAddress begin, std::size_t size) {
    piece_.begin = begin;
    piece_.size = size;
    if (size != 0) batch_.push_back(piece_);
    if (batch_.size() == kBatch) flush();
  }

  offload::Target& target_;
  offload::Site site_;
  MapItem piece_;
  SmallVector<MapItem, kBatch> batch_;
};

}  // namespace

void update_strided(offload::Target& target, offload::Site site, const ClauseArrays& arrays, std::uint32_t index) {
  const MapItem section = ClauseItems::item_at(arrays, index);
  const std::span<const Dimension> dimensions = dimensions_of(section, site);
  Pieces pieces(target, site, section);
  pieces.add_all(dimensions, start_of(arrays, index, dimensions, site));
  pieces.flush();
}

}  // namespace heddle::abi
