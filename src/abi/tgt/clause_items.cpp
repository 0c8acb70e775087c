#include "abi/tgt/clause_items.hpp"

#include "base/compiler.hpp"

namespace heddle::abi {
namespace {

using offload::MapFlags;
using offload::MapItem;
using enum offload::MapFlags;

/// The type's top 16 bits name the structure that an item is a member of. They are not needed, because a construct
/// counts each mapping once, and they overflow in a mapper over a long array.
constexpr std::int64_t kFlagBits = 0x77ff;

HEDDLE_INLINE MapItem make_item(void* base, void* begin, std::int64_t size, std::int64_t type, const char* name) {
  MapItem item{offload::host_address(base),
               offload::host_address(begin),
               static_cast<std::size_t>(size),
               static_cast<MapFlags>(type & kFlagBits),
               {name}};
  // A lambda's capture: a pointer inside the closure, to translate if its target is mapped.
  if (item.has(kByValue) && item.has(kThroughPointer)) [[unlikely]] {
    item.flags = kAttach | kAlways;
    item.size = sizeof(void*);
  }
  return item;
}

/// The entry that spans a structure's members has no name, nor has the data of a Fortran array. They borrow one from
/// the first member, and from the descriptor.
offload::Name borrow_name(const ClauseArrays& arrays, std::uint32_t index, bool is_pointee) {
  const auto is_member = [&](std::uint32_t at) { return at < arrays.count && (arrays.types[at] >> 48) != 0; };
  if (!is_pointee) return {arrays.names[is_member(index + 1) && !is_member(index) ? index + 1 : index]};
  while (index > 0 && is_member(index) && !is_known(offload::Name{arrays.names[index]})) --index;
  return {arrays.names[index]};
}

}  // namespace

MapItem ClauseItems::item_at(const ClauseArrays& arrays, std::uint32_t index) {
  return make_item(arrays.bases[index], arrays.begins[index], arrays.sizes[index], arrays.types[index],
                   arrays.names != nullptr ? arrays.names[index] : nullptr);
}

void ClauseItems::add(const ClauseArrays& arrays, std::uint32_t index) {
  MapItem item = item_at(arrays, index);
  const bool may_lack_name =
      arrays.names != nullptr && (item.has(kThroughPointer) || !item.has(kTo | kFrom | kImplicit));
  if (may_lack_name && !is_known(item.name)) item.name = borrow_name(arrays, index, item.has(kThroughPointer));
  if (arrays.mappers != nullptr && arrays.mappers[index] != nullptr && !item.has(kByValue | kPrivate | kAttach)) {
    return expand(arrays, index);
  }
  items_.push_back(item);
}

void ClauseItems::add_all(const ClauseArrays& arrays) {
  for (std::uint32_t index = 0; index < arrays.count; ++index) add(arrays, index);
}

void ClauseItems::expand(const ClauseArrays& arrays, std::uint32_t index) {
  expanding_ = item_at(arrays, index);
  // The mapper chooses what is mapped. The item itself remains as a pointer to that, to pass on or to attach.
  MapItem& head = items_.push_back(expanding_);
  head.flags = head.flags & ~kPresent;
  head.size = 0;
  last_only_allocates_ = false;
  arrays.mappers[index](this, arrays.bases[index], arrays.begins[index], arrays.sizes[index], arrays.types[index],
                        expanding_.name.text);
}

void ClauseItems::add_component(void* base, void* begin, std::int64_t size, std::int64_t type, const char* name) {
  const MapItem component = make_item(base, begin, size, type, name);
  // Each structure comes twice: first only to be allocated, and then with its direction.
  MapItem& last = items_.back();
  const bool repeats = last_only_allocates_ && last.base == component.base && last.begin == component.begin &&
                       last.size == component.size && !component.has_pointer();
  last_only_allocates_ = component.flags == kNone;
  MapItem& item = repeats ? last = component : items_.push_back(component);
  item.flags = item.flags & ~(kArgument | kWantsAddress);
  if (item.has(kAttach)) return;
  // The clause's modifiers apply to all that the mapper maps, but the compiled mapper passes on only the direction.
  item.flags = item.flags | (expanding_.flags & (kAlways | kDelete | kClose | kHold));
  if (item.size != 0 && expanding_.range().contains(item.range()))
    item.flags = item.flags | (expanding_.flags & kPresent);
}

}  // namespace heddle::abi
