#include "record/arena.hpp"

#include <sys/mman.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "base/math.hpp"
#include "base/text.hpp"

namespace heddle::record {

void Arena::add_hole(Range hole) {
  if (hole.empty()) return;
  hole_begin_by_end_.emplace(hole.end, hole.begin);
  holes_by_size_.emplace(hole.size(), hole.begin);
}

void Arena::remove_hole(Range hole) {
  hole_begin_by_end_.erase(hole.end);
  holes_by_size_.erase({hole.size(), hole.begin});
}

Result<Range> Arena::allocate(std::uint64_t size, FunctionRef<Status(Range)> extend) {
  const Error too_large{"a recording can hold 1 TiB of each device's memory"};
  if (size > kArenaBytes) return too_large;
  size = align_up<std::uint64_t>(std::max<std::uint64_t>(size, 1), kBlockAlignment);
  // Large arrays start on a chunk, so that equal ones have equal chunks.
  const std::uint64_t alignment = size >= kChunkBytes ? kChunkBytes : std::uint64_t{1} << std::countr_zero(size | 4096);
  const auto place_in = [&](Range hole) { return Range::of(align_up(hole.begin, alignment), size); };
  const auto take_from = [&](Range hole) {
    const Range block = place_in(hole);
    add_hole({hole.begin, block.begin});
    add_hole({block.end, hole.end});
    return block;
  };

  // Any number of holes may be large enough but badly aligned, so after a few it goes on to those that must fit.
  constexpr int kMostTries = 16;
  auto next = holes_by_size_.lower_bound({size, 0});
  for (int tries = 1; next != holes_by_size_.end(); ++tries) {
    const Range hole = Range::of(next->second, next->first);
    if (place_in(hole).end <= hole.end) {
      remove_hole(hole);
      return take_from(hole);
    }
    next = tries < kMostTries ? std::next(next) : holes_by_size_.lower_bound({size + alignment, 0});
  }

  const auto last = hole_begin_by_end_.find(extent_.end);
  const Range top{last != hole_begin_by_end_.end() ? last->second : extent_.end, extent_.end};
  const Range more{extent_.end, align_up(place_in(top).end, kChunkBytes)};
  if (more.end - extent_.begin > kArenaBytes) return too_large;
  if (const Status extended = more.empty() ? Status() : extend(more); !extended) return extended.error();
  extent_.end = more.end;
  remove_hole(top);
  return take_from({top.begin, more.end});
}

void Arena::release(Range block) {
  if (const auto below = hole_begin_by_end_.find(block.begin); below != hole_begin_by_end_.end()) {
    block.begin = below->second;
    remove_hole({below->second, below->first});
  }
  if (const auto above = hole_begin_by_end_.upper_bound(block.end);
      above != hole_begin_by_end_.end() && above->second == block.end) {
    block.end = above->first;
    remove_hole({above->second, above->first});
  }
  add_hole(block);
}

Status map_host_memory(Range range) {
  void* const wanted = reinterpret_cast<void*>(range.begin);
  if (mmap(wanted, range.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) !=
      wanted) {
    return Error{
        format("cannot put %s bytes at %p: %s", with_commas(range.size()).c_str(), wanted, std::strerror(errno))};
  }
  madvise(wanted, range.size(), MADV_HUGEPAGE);
  return {};
}

}  // namespace heddle::record
