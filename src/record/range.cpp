#include "record/range.hpp"

namespace heddle::record {

void RangeSet::add(Range range) {
  if (range.empty()) return;
  auto next = begin_by_end_.lower_bound(range.begin);
  for (; next != begin_by_end_.end() && next->second <= range.end; next = begin_by_end_.erase(next)) {
    range = {std::min(range.begin, next->second), std::max(range.end, next->first)};
  }
  begin_by_end_.emplace_hint(next, range.end, range.begin);
}

void RangeSet::remove(Range range) {
  if (range.empty()) return;
  auto next = begin_by_end_.upper_bound(range.begin);
  while (next != begin_by_end_.end() && next->second < range.end) {
    if (next->second < range.begin) begin_by_end_.emplace_hint(next, range.begin, next->second);
    if (next->first > range.end) {
      next->second = range.end;
      return;
    }
    next = begin_by_end_.erase(next);
  }
}

}  // namespace heddle::record
