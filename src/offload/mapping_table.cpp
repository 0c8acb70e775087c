#include "offload/mapping_table.hpp"

namespace heddle::offload {

Mapping* MappingTable::find_for_pointer(HostAddress pointer) {
  auto next = by_end_.upper_bound(pointer);
  Mapping* above = next != by_end_.end() ? &next->second : nullptr;
  if (above != nullptr && std::min(above->base, above->range.begin) <= pointer) return above;
  if (next == by_end_.begin()) return nullptr;
  // A section with a negative lower bound ends before its base.
  Mapping& below = (--next)->second;
  return pointer <= below.base ? &below : nullptr;
}

Mapping& MappingTable::cover(HostRange range, HostAddress base, bool& merged) {
  auto next = seek(range.begin);
  if (next != by_end_.end() && next->second.range.contains(range)) return next->second;
  while (next != by_end_.end() && next->second.range.overlaps(range)) {
    range = range.hull(next->second.range);
    base = std::min(base, next->second.base);
    next = by_end_.erase(next);
    merged = true;
  }
  finger_ = by_end_.try_emplace(next, range.end);
  Mapping& mapping = finger_->second;
  mapping.range = range;
  mapping.base = base;
  return mapping;
}

void MappingTable::erase(const Mapping& mapping) {
  const bool is_at_finger = finger_ != by_end_.end() && &finger_->second == &mapping;
  finger_ = by_end_.erase(is_at_finger ? finger_ : by_end_.find(mapping.range.end));
}

MappingTable::Map::iterator MappingTable::seek(HostAddress address) {
  if (finger_ != by_end_.end() && finger_->first <= address) {
    ++finger_;
    if (finger_ == by_end_.end() || finger_->first > address) return finger_;
  }
  return finger_ = by_end_.upper_bound(address);
}

}  // namespace heddle::offload
