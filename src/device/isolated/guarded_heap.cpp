#include "device/isolated/guarded_heap.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/math.hpp"
#include "device/host_heap.hpp"

namespace heddle::device::isolated {
namespace {

constexpr std::size_t kSmallestGap = std::size_t{1} << 20;
constexpr std::size_t kPackingChunk = std::size_t{16} << 20;

/// From about this size on, pages are moved as quickly as they are closed and opened.
constexpr std::size_t kSmallestAliased = std::size_t{256} << 10;
/// What one page table maps on x86-64. A whole table moves at once.
constexpr std::size_t kPageTableSpan = std::size_t{2} << 20;

/// Fresh pages cost several times more than the copy into them, so freed slots keep theirs, up to this much in all.
constexpr std::size_t kMostResidentBytes = std::size_t{1} << 30;

/// Four sizes to each doubling.
std::size_t size_class(std::size_t size, std::size_t unit) {
  return align_up(size, std::max(unit, std::bit_floor(size) / 4));
}

/// How many later slots of its size must be freed before a slot is used again.
std::size_t quarantine_length(std::size_t size) {
  constexpr std::size_t kBytesOfOneSize = std::size_t{16} << 20;
  return std::clamp<std::size_t>(kBytesOfOneSize / size, 4, 1024);
}

DeviceAddress advance(DeviceAddress address, std::size_t bytes) { return address + static_cast<std::ptrdiff_t>(bytes); }

template <typename Slot>
std::optional<Slot> take_oldest(std::deque<Slot>& slots, std::size_t keep) {
  if (slots.size() <= keep) return std::nullopt;
  const Slot slot = slots.front();
  slots.pop_front();
  return slot;
}

}  // namespace

Result<GuardedHeap::Placement> GuardedHeap::allocate(const Request& request) {
  const std::lock_guard guard(mutex_);
  // The file is sparse, so nothing else would refuse until the pages were touched.
  static const std::uint64_t memory = physical_memory_bytes();
  if (request.size > memory - live_bytes_) return Error{"the system has no more memory to give"};
  const bool is_for_host = request.kind != MemoryKind::kDevice;
  const bool is_guarded = guarded_count_ < kMostGuarded;
  const std::size_t margin_after = is_guarded ? 0 : kMargin;
  const std::size_t needed = kMargin + request.size + request.alignment - 1 + margin_after;
  const std::optional<Slot> slot = is_guarded ? take_guarded(size_class(needed, Pages::size_of_one()), is_for_host)
                                              : take_packed(size_class(needed, kMargin), is_for_host);
  if (!slot) return Error{"the device has run out of addresses"};

  const DeviceAddress start =
      arena_.is_alias(slot->begin) ? arena_.alias(slot->begin, slot->uses % Arena::kAliases) : slot->begin;
  const auto end = static_cast<std::uintptr_t>(advance(start, slot->size));
  const std::uintptr_t latest = end - margin_after - request.size;
  const std::uintptr_t begin = latest - (latest - request.offset) % request.alignment;
  Tenancy tenancy{*slot, std::nullopt, is_for_host};
  if (is_guarded) {
    tenancy.opened = Pages::around(DeviceAddress{begin - kMargin}, kMargin + request.size);
    set_open(*tenancy.opened, is_for_host, true);
    ++guarded_count_;
  }
  live_.emplace(DeviceAddress{begin}, tenancy);
  live_bytes_ = std::min<std::uint64_t>(memory, live_bytes_ + slot->size);
  const DeviceAddress lowest = tenancy.opened ? tenancy.opened->begin : slot->begin;
  return Placement{DeviceAddress{begin}, begin - static_cast<std::uintptr_t>(lowest), end - begin - request.size};
}

void GuardedHeap::close(DeviceAddress address) {
  const std::lock_guard guard(mutex_);
  const auto found = live_.find(address);
  if (found == live_.end()) return;
  const std::optional<Pages> opened = found->second.opened;
  if (!opened || std::exchange(found->second.is_closed, true)) return;
  set_open(*opened, found->second.is_for_host, false);
  --guarded_count_;
}

void GuardedHeap::set_stray_page(DeviceAddress page, bool is_open) {
  const std::lock_guard guard(mutex_);
  const auto next = open_.upper_bound(page);
  if (next != open_.begin() && page < advance(std::prev(next)->first, std::prev(next)->second)) return;
  const AccessChange change{{page, Pages::size_of_one()}, is_open, true};
  set_open_ ? set_open_(change) : void(arena_.set_open(change.pages, is_open));
}

void GuardedHeap::release(DeviceAddress address) {
  close(address);
  const std::lock_guard guard(mutex_);
  const auto node = live_.extract(address);
  if (node.empty()) return;
  const auto& [slot, opened, is_for_host, is_closed] = node.mapped();
  live_bytes_ -= std::min(live_bytes_, slot.size);
  if (!opened) return packed_[is_for_host ? 1 : 0][slot.size].push_back(slot);
  resident_[{slot.size, arena_.is_alias(slot.begin)}].push_back({slot.begin, slot.size, slot.uses + 1});
  resident_bytes_ += slot.size;
  shrink_quarantine();
}

void GuardedHeap::shrink_quarantine() {
  static const std::size_t most = std::min<std::uint64_t>(kMostResidentBytes, physical_memory_bytes() / 8);
  for (auto largest = resident_.rbegin(); resident_bytes_ > most; ++largest) {
    while (resident_bytes_ > most && !largest->second.empty()) {
      const Slot slot = largest->second.front();
      largest->second.pop_front();
      arena_.discard({slot.begin, slot.size});
      resident_bytes_ -= slot.size;
      discarded_[largest->first].push_back(slot);
    }
  }
}

std::optional<GuardedHeap::Slot> GuardedHeap::take_guarded(std::size_t size, bool is_for_host) {
  for (const bool is_aliased : {true, false}) {
    if (is_aliased && (!arena_.has_aliases() || is_for_host || size < kSmallestAliased)) continue;
    const std::size_t keep = quarantine_length(size) / (is_aliased ? Arena::kAliases : 1);
    if (const auto slot = take_oldest(resident_[{size, is_aliased}], keep)) {
      resident_bytes_ -= size;
      return slot;
    }
    if (const auto slot = take_oldest(discarded_[{size, is_aliased}], keep)) return slot;
    if (const auto begin = take_fresh(size, is_aliased)) return Slot{*begin, size};
  }
  return take_oldest(discarded_[{size, false}], 0);
}

std::optional<GuardedHeap::Slot> GuardedHeap::take_packed(std::size_t size, bool is_for_host) {
  const std::size_t side = is_for_host ? 1 : 0;
  if (const auto slot = take_oldest(packed_[side][size], quarantine_length(size))) return slot;
  Slot& rest = packing_[side];
  if (rest.size < size) {
    const std::size_t chunk = align_up(size, kPackingChunk);
    const std::optional<DeviceAddress> begin = take_fresh(chunk);
    if (!begin) return std::nullopt;
    rest = {*begin, chunk};
    set_open({*begin, chunk}, is_for_host, true);
  }
  const Slot slot{rest.begin, size};
  rest = {advance(rest.begin, size), rest.size - size};
  return slot;
}

/// The gap on each side grows with the block, so that an index which is wrong by a factor still lands in it.
std::optional<DeviceAddress> GuardedHeap::take_fresh(std::size_t size, bool is_aliased) {
  std::size_t& used = used_[is_aliased ? 1 : 0];
  const std::size_t gap = std::max(size, kSmallestGap) / 2;
  const std::size_t end = align_up(used + gap + size, is_aliased ? kPageTableSpan : Pages::size_of_one());
  if (end + gap > (is_aliased ? Arena::kAliasedSize : arena_.size())) return std::nullopt;
  used = end + gap;
  const DeviceAddress begin = advance(arena_.base(), end - size);
  return is_aliased ? arena_.alias(begin, 0) : begin;
}

void GuardedHeap::set_open(Pages pages, bool is_for_host, bool is_open) {
  if (is_open) open_.emplace(pages.begin, pages.size);
  if (!is_open) open_.erase(pages.begin);
  if (set_open_) set_open_({pages, is_open});
  if (is_for_host || !set_open_) arena_.set_open(pages, is_open);
}

}  // namespace heddle::device::isolated
