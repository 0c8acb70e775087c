#include "offload/construct.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/compiler.hpp"
#include "offload/info.hpp"
#include "offload/mapping_errors.hpp"
#include "offload/observed.hpp"
#include "offload/wrapper.hpp"
#include "sync/platform.hpp"

namespace heddle::offload {
namespace {

using enum MapFlags;

// The lock orders all that matters about counts: it is a writer who acts on the last reference.
constexpr auto kRelaxed = std::memory_order_relaxed;

/// Between its creation and its first count, and after its last.
bool is_unreferenced(const Mapping& mapping) {
  return mapping.owner == Mapping::Owner::kConstructs && mapping.references.load(kRelaxed) == 0;
}

// Acquire: pairs with the release in `settle`.
bool is_busy(const Mapping* mapping) { return mapping != nullptr && mapping->busy.load(std::memory_order_acquire); }

// Acquire: pairs with the release in `unpin`.
bool is_pinned(const Mapping& mapping) { return mapping.pins.load(std::memory_order_acquire) != 0; }

bool concerns_mappings(const MapItem& item) {
  return !item.has(kByValue) && (!item.has(kPrivate) || item.has(kAttach));
}

bool is_counted(const MapItem& item) {
  return item.mapping != nullptr && !item.has(kAttach) && (item.size != 0 || !item.has(kWantsAddress));
}

bool lies_in_its_mapping(const MapItem& item) {
  return item.mapping != nullptr && item.mapping->range.contains(item.begin) &&
         item.range().end <= item.mapping->range.end;
}

/// So that it finds the same mapping at the region's end, whatever other threads map nearby meanwhile.
void narrow_to_its_mapping(MapItem& item) {
  const HostRange part = item.range().intersection(item.mapping->range);
  item.begin = part.empty() ? item.mapping->range.begin : part.begin;
  item.size = part.empty() ? 0 : part.size();
}

/// Compilers do not pass alignments, so a copy keeps whatever alignment its original happens to have.
std::size_t alignment_of(const Mapping& mapping) {
  constexpr std::uintptr_t kLargest = 4096;
  const auto lowest_bit = [](HostAddress address) {
    return std::countr_zero(static_cast<std::uintptr_t>(address) | kLargest);
  };
  return std::size_t{1} << std::max(lowest_bit(mapping.base), lowest_bit(mapping.range.begin));
}

}  // namespace

/// Mappers and structures give runs of items inside one mapping, with their pointees in between.
HEDDLE_INLINE Mapping* Construct::find_overlapping(HostRange range, bool is_pointee) {
  if (recent_ != nullptr && recent_->range.contains(range)) return recent_;
  Mapping* found = exclusive_ ? table_.find_overlapping_in_turn(range) : table_.find_overlapping(range);
  if (!is_pointee) recent_ = found;
  return found;
}

/// False if that mapping is busy.
bool Construct::find_pointer_mapping(MapItem& item) {
  Mapping* found = item.has(kPrivate) ? nullptr : find_overlapping(item.pointer(), false);
  item.pointer_mapping = found != nullptr && found->range.contains(item.pointer()) ? found : nullptr;
  return !is_busy(found);
}

HEDDLE_INLINE Construct::Outcome Construct::survey_item(Step step, MapItem& item) {
  const HostRange range = item.range();
  item.mapping = range.empty() ? table_.find_for_pointer(item.begin) : find_overlapping(range, item.has_pointer());
  if (is_busy(item.mapping)) return Outcome::kMetBusyMapping;
  if (step == Step::kEnter && item.has_pointer() && !find_pointer_mapping(item)) return Outcome::kMetBusyMapping;

  if (item.mapping != nullptr) {
    const bool fits = range.empty() || item.mapping->range.contains(range) || item.has(kImplicit);
    return fits ? Outcome::kDone : handle_partial_overlap(step, item);
  }
  if (shares_host_memory_ && !item.has(kClose)) return Outcome::kDone;
  if (item.has(kPresent) && !item.has(kAttach)) {
    failure_ = not_present_error(device_, item, site_, table_);
    return Outcome::kFailed;
  }
  if (step != Step::kEnter || range.empty()) return Outcome::kDone;
  if (!exclusive_) return Outcome::kNeedsExclusiveAccess;
  missing_.push_back(&item);
  return Outcome::kDone;
}

Construct::Outcome Construct::handle_partial_overlap(Step step, MapItem& item) {
  const bool is_fatal = step == Step::kEnter || item.has(kPresent);
  const bool is_reported = device_.wrapper != nullptr && device_.wrapper->overreached(item, is_fatal);
  if (is_fatal) {
    failure_ = extension_error(item, site_);
    return Outcome::kFailed;
  }
  if (!is_reported) warn_of_ignored_item(item, site_);
  item.mapping = nullptr;
  return Outcome::kDone;
}

/// Finds what each item refers to, and changes nothing.
HEDDLE_INLINE Construct::Outcome Construct::survey(Step step, Access access) {
  exclusive_ = access == Access::kExclusive;
  recent_ = nullptr;
  missing_.clear();
  for (MapItem& item : items_) {
    item.mapping = nullptr;
    if (!concerns_mappings(item) || (step != Step::kEnter && item.has(kAttach))) continue;
    if (item.begin + item.size < item.begin) [[unlikely]] {
      failure_ = negative_length_error(item, site_);
      return Outcome::kFailed;
    }
    if (const Outcome outcome = survey_item(step, item); outcome != Outcome::kDone) return outcome;
  }
  return Outcome::kDone;
}

/// New items that overlap each other share one mapping.
void Construct::create_missing() {
  for (bool merged = true; merged;) {
    merged = false;
    recent_ = nullptr;
    for (MapItem* item : missing_) {
      const bool is_in_recent = !merged && recent_ != nullptr && recent_->range.contains(item->range());
      item->mapping = is_in_recent ? recent_ : &table_.cover(item->range(), item->object_base(), merged);
      if (!item->has_pointer()) recent_ = item->mapping;
    }
  }
  for (const MapItem* item : missing_) {
    Mapping& mapping = *item->mapping;
    if (mapping.block.size != 0) continue;
    observe_allocation(device_.number, to_pointer(mapping.range.begin), mapping.range.size(), [&] {
      allocate(mapping, *item);
      return mapping.device;
    });
  }
  // Pointers may lie in the new mappings or point into them, and `exit` will see the same as this second look.
  for (MapItem& item : items_) {
    if (!concerns_mappings(item)) continue;
    if (item.has_pointer() && item.pointer_mapping == nullptr) find_pointer_mapping(item);
    if (lies_in_its_mapping(item)) continue;
    Mapping* found = item.range().empty() ? table_.find_for_pointer(item.begin) : table_.find_overlapping(item.range());
    if (found != nullptr && !is_busy(found)) item.mapping = found;
  }
}

void Construct::allocate(Mapping& mapping, const MapItem& item) {
  mapping.name = item.name;
  mapping.site = site_;
  const std::size_t alignment = alignment_of(mapping);
  const std::size_t offset = static_cast<std::uintptr_t>(mapping.range.begin) % alignment;
  const std::size_t size = mapping.range.size() + offset + (std::max(alignment, kCacheLine) - kCacheLine);
  const auto exact = device_.wrapper != nullptr ? device_.wrapper->allocate_exactly(mapping, alignment) : std::nullopt;
  const Result<DeviceAddress> block = exact ? *exact : device_.device.allocate(size, device::MemoryKind::kDevice);
  if (!block) fail_for_lack_of_memory(device_, mapping, block.error(), table_);
  mapping.block = {*block, exact ? mapping.range.size() : size};
  const std::size_t padding = exact ? 0 : -static_cast<std::uintptr_t>(*block) % alignment + offset;
  mapping.device = *block + static_cast<std::ptrdiff_t>(padding);
  if (device_.wrapper != nullptr) device_.wrapper->mapped(mapping, &item);
  if (wants(Info::kMappings)) {
    inform(device_.number, "mapped %s to %p, at %s", describe(mapping).c_str(), to_pointer(mapping.device),
           describe(site_).c_str());
  }
}

/// A deferred construct may find a mapped variable in the place of its local pointer, whose frame has ended. The item
/// that maps the target still has the pointer's value as its base.
bool Construct::is_pointer_gone(const MapItem& attachment) const {
  const HostAddress value = read_pointer(attachment.base);
  bool has_other_base = false;
  for (const MapItem& item : std::views::reverse(items_.first(&attachment - items_.data()))) {
    if (item.begin != attachment.begin || item.has_pointer()) continue;
    if (item.base == value) return false;
    has_other_base = true;
  }
  return has_other_base;
}

bool Construct::needs_attachment(const MapItem& item) const {
  if (!item.has_pointer() || !concerns_mappings(item) || item.pointer_mapping == nullptr) return false;
  if (item.has(kAttach)) {
    if (item.mapping == nullptr) return false;
    if (!item.has(kAlways) && !is_unreferenced(*item.mapping) && !is_unreferenced(*item.pointer_mapping)) return false;
    if (item.size > sizeof(void*)) return true;  // The bounds in a descriptor may have changed.
    if (!item.has(kAlways) && is_pointer_gone(item)) return false;
  }
  const auto& attached = item.pointer_mapping->attached;
  if (attached.empty() || attached.rbegin()->first < item.base) return true;
  const auto earlier = attached.find(item.base);
  return earlier == attached.end() || earlier->second != item.attached_value();
}

void Construct::attach(const MapItem& item) {
  Mapping& holder = *item.pointer_mapping;
  holder.attached.insert_or_assign(holder.attached.end(), item.base, item.attached_value());
  plan_copy(to_device_, holder, item.pointer(), {});
}

HEDDLE_INLINE void Construct::gather_uses() {
  uses_.clear();
  for (const MapItem& item : items_) {
    if (!is_counted(item)) continue;
    Mapping& mapping = *item.mapping;
    const std::size_t index =
        exclusive_ ? mapping.use_index : std::ranges::find(uses_, &mapping, &Use::mapping) - uses_.begin();
    const bool is_known = index < uses_.size() && uses_[index].mapping == &mapping;
    if (exclusive_ && !is_known) mapping.use_index = static_cast<std::uint32_t>(uses_.size());
    Use& use = is_known ? uses_[index] : uses_.push_back({&mapping});
    use.holds |= item.has(kHold);
    use.deletes |= item.has(kDelete);
  }
}

void Construct::plan_copy(CopyPlan& plan, Mapping& mapping, HostRange range, Name name) {
  plan.add(mapping, range.intersection(mapping.range), name, exclusive_);
  if (exclusive_) make_busy(mapping);
}

void Construct::make_busy(Mapping& mapping) {
  if (mapping.busy.load(kRelaxed)) return;
  mapping.busy.store(true, kRelaxed);
  busy_.push_back(&mapping);
}

Construct::Outcome Construct::enter(Access access) {
  if (const Outcome outcome = survey(Step::kEnter, access); outcome != Outcome::kDone) return outcome;
  if (!missing_.empty()) create_missing();

  bool attaches = false;
  for (MapItem& item : items_) {
    const HostAddress base = concerns_mappings(item) ? item.object_base() : item.base;
    item.device_base = item.mapping != nullptr ? item.mapping->translate(base) : untranslated(base);
    attaches = attaches || (item.has_pointer() && needs_attachment(item));
  }
  if (attaches && !exclusive_) return Outcome::kNeedsExclusiveAccess;

  for (const MapItem& item : items_) {
    if (item.mapping == nullptr || !item.has(kTo) || item.range().empty()) continue;
    if (item.has(kAlways) || is_unreferenced(*item.mapping))
      plan_copy(to_device_, *item.mapping, item.range(), item.name);
  }
  if (attaches) {
    for (const MapItem& item : items_) {
      if (needs_attachment(item)) attach(item);
    }
  }
  if (!to_device_.empty()) to_device_.seal();

  gather_uses();
  for (const Use& use : uses_) {
    if (use.holds || use.mapping->owner == Mapping::Owner::kConstructs)
      use.mapping->references.fetch_add(use.unit(), kRelaxed);
  }
  if (wants(Info::kReferences | Info::kUnmapped)) report_references(device_.number, items_, true);
  for (MapItem& item : items_) {
    if (is_counted(item) && !lies_in_its_mapping(item)) narrow_to_its_mapping(item);
  }
  return Outcome::kDone;
}

/// False, and no change, if that would end the mapping when it may not.
HEDDLE_INLINE bool Construct::drop_reference(Use& use, bool may_end) {
  std::atomic<std::uint64_t>& references = use.mapping->references;
  std::uint64_t seen = references.load(kRelaxed);
  while (true) {
    const std::uint64_t count = use.holds ? seen / Mapping::kHold : seen % Mapping::kHold;
    if (count == 0) return true;
    const std::uint64_t left = seen - use.unit() * (use.deletes ? count : 1);
    if (left == 0 && !may_end) return false;
    use.was_counted = references.compare_exchange_weak(seen, left, kRelaxed);
    if (use.was_counted) return true;
  }
}

Construct::Outcome Construct::exit(Access access) {
  if (const Outcome outcome = survey(Step::kExit, access); outcome != Outcome::kDone) return outcome;
  // Once its reference is gone, only being busy keeps a mapping alive for a copy.
  const auto needs_writer = [](const MapItem& item) {
    return item.has(kDelete) || (item.has(kAlways) && item.has(kFrom));
  };
  if (!exclusive_ && std::ranges::any_of(items_, needs_writer)) return Outcome::kNeedsExclusiveAccess;

  gather_uses();
  for (Use& use : uses_) {
    if (drop_reference(use, exclusive_)) continue;
    for (const Use& undone : uses_) {
      if (undone.was_counted) undone.mapping->references.fetch_add(undone.unit(), kRelaxed);
    }
    return Outcome::kNeedsExclusiveAccess;
  }
  if (wants(Info::kReferences)) report_references(device_.number, items_, false);
  if (!exclusive_) return Outcome::kDone;

  for (const MapItem& item : items_) {
    if (item.mapping == nullptr || !item.has(kFrom) || item.size == 0) continue;
    if (item.has(kAlways) || is_unreferenced(*item.mapping))
      plan_copy(to_host_, *item.mapping, item.range(), item.name);
  }
  to_host_.seal();
  for (const Use& use : uses_) {
    if (!is_unreferenced(*use.mapping)) continue;
    if (is_pinned(*use.mapping)) make_busy(*use.mapping);
    if (use.mapping->busy.load(kRelaxed)) {
      ++ended_count_;
    } else {
      erase(*use.mapping);
    }
  }
  return Outcome::kDone;
}

Construct::Outcome Construct::update(Access access) {
  if (const Outcome outcome = survey(Step::kUpdate, access); outcome != Outcome::kDone) return outcome;
  for (const MapItem& item : items_) {
    if (item.mapping == nullptr || item.size == 0) continue;
    if (item.has(kTo)) plan_copy(to_device_, *item.mapping, item.range(), item.name);
    if (item.has(kFrom)) plan_copy(to_host_, *item.mapping, item.range(), item.name);
    // It holds no reference, so another thread may end the mapping during the copy.
    if (!exclusive_ && item.mapping->owner == Mapping::Owner::kConstructs)
      pinned_.push_back(item.mapping)->pins.fetch_add(1, kRelaxed);
  }
  to_device_.seal();
  to_host_.seal();
  return Outcome::kDone;
}

void Construct::await_updates() const {
  for (const Mapping* mapping : busy_) {
    while (is_unreferenced(*mapping) && is_pinned(*mapping)) sync::yield_processor();
  }
}

void Construct::unpin() {
  // Release: pairs with the acquire in `is_pinned`.
  for (Mapping* mapping : pinned_) mapping->pins.fetch_sub(1, std::memory_order_release);
}

void Construct::erase(Mapping& mapping) {
  if (wants(Info::kMappings)) {
    inform(device_.number, "unmapped %s from %p, at %s", describe(mapping).c_str(), to_pointer(mapping.device),
           describe(site_).c_str());
  }
  if (device_.wrapper != nullptr) device_.wrapper->unmapped(mapping);
  released_.push_back({mapping.block, mapping.device});
  table_.erase(mapping);
}

void Construct::settle() {
  for (Mapping* mapping : busy_) {
    if (is_unreferenced(*mapping)) {
      erase(*mapping);
    } else {
      // Release: pairs with the acquire in `is_busy`.
      mapping->busy.store(false, std::memory_order_release);
    }
  }
}

void Construct::release_blocks() {
  for (const Released& each : released_) {
    observe_release(device_.number, each.data,
                    [&] { device_.device.release(each.block.address, each.block.size, device::MemoryKind::kDevice); });
  }
}

}  // namespace heddle::offload
