#include "offload/data_environment.hpp"

#include <mutex>
#include <vector>

#include "base/text.hpp"
#include "offload/info.hpp"
#include "offload/wrapper.hpp"
#include "os/futex.hpp"

namespace heddle::offload {
namespace {

using Access = Construct::Access;
using Outcome = Construct::Outcome;

constexpr std::uint32_t kSleepers = 1;

}  // namespace

template <Construct::Outcome (Construct::*kStep)(Construct::Access)>
HEDDLE_INLINE Status DataEnvironment::apply(std::span<MapItem> items, Stream& stream) {
  Construct construct(table_, device_, shares_host_memory(), items, stream.site());
  bool exclusive = construct.is_too_long_for_a_reader();
  while (true) {
    // Acquire: pairs with the release in `settle`, so a mapping that then looks busy settles later.
    const std::uint32_t settlements = settlements_.load(std::memory_order_acquire);
    Outcome outcome;
    if (exclusive) {
      const std::lock_guard writer(lock_);
      outcome = (construct.*kStep)(Access::kExclusive);
    } else {
      const Reader reader(lock_);
      outcome = (construct.*kStep)(Access::kShared);
    }
    if (outcome == Outcome::kDone) break;
    if (outcome == Outcome::kFailed) return construct.take_failure();
    if (outcome == Outcome::kMetBusyMapping) wait_for_settlement(settlements);
    exclusive |= outcome == Outcome::kNeedsExclusiveAccess;
  }
  if (construct.has_ended_mappings()) construct.await_updates();
  if (!construct.to_device().empty()) construct.to_device().copy_to_device(stream);
  if (!construct.to_host().empty()) construct.to_host().copy_to_host(stream);
  if constexpr (kStep == &Construct::update) construct.unpin();
  if (construct.has_busy_mappings()) settle(construct);
  if (exclusive) construct.release_blocks();
  return {};
}

Status DataEnvironment::enter(std::span<MapItem> items, Stream& stream) {
  return apply<&Construct::enter>(items, stream);
}

Status DataEnvironment::exit(std::span<MapItem> items, Stream& stream) {
  return apply<&Construct::exit>(items, stream);
}

Status DataEnvironment::update(std::span<MapItem> items, Stream& stream) {
  return apply<&Construct::update>(items, stream);
}

void DataEnvironment::wait_for_settlement(std::uint32_t seen) {
  // Relaxed: the caller looks again under the lock.
  std::uint32_t expected = seen;
  settlements_.compare_exchange_strong(expected, seen | kSleepers, std::memory_order_relaxed);
  os::futex_wait(settlements_, seen | kSleepers);
}

void DataEnvironment::settle(Construct& construct) {
  if (construct.has_ended_mappings()) {
    const std::lock_guard writer(lock_);
    construct.settle();
  } else {
    construct.settle();
  }
  std::uint32_t seen = settlements_.load(std::memory_order_relaxed);
  // Release: pairs with the acquire in `apply`.
  while (!settlements_.compare_exchange_weak(seen, (seen | kSleepers) + 1, std::memory_order_release,
                                             std::memory_order_relaxed)) {
  }
  if ((seen & kSleepers) != 0) os::futex_wake_all(settlements_);
}

std::optional<DeviceAddress> DataEnvironment::find(HostAddress address) {
  const Reader reader(lock_);
  if (const Mapping* mapping = table_.find_overlapping(HostRange::of(address, 1))) return mapping->translate(address);
  return std::nullopt;
}

Status DataEnvironment::associate(HostRange range, DeviceAddress address, Mapping::Owner owner, Name name) {
  const std::lock_guard writer(lock_);
  if (const Mapping* earlier = table_.find_overlapping(range)) {
    const bool is_repeat =
        earlier->range.begin == range.begin && earlier->range.end == range.end && earlier->device == address;
    return is_repeat ? Status() : Error{describe_origin(*earlier)};
  }
  bool merged = false;
  Mapping& mapping = table_.cover(range, range.begin, merged);
  mapping.device = address;
  mapping.owner = owner;
  mapping.name = name;
  if (device_.wrapper != nullptr) device_.wrapper->mapped(mapping, nullptr);
  if (wants(Info::kMappings)) {
    inform(device_.number, "mapped %s to %p (%s)", describe(mapping).c_str(), to_pointer(address),
           describe_references(mapping).c_str());
  }
  return {};
}

Status DataEnvironment::disassociate(HostAddress begin, Mapping::Owner owner) {
  while (true) {
    // Acquire: as in `apply`.
    const std::uint32_t settlements = settlements_.load(std::memory_order_acquire);
    {
      const std::lock_guard writer(lock_);
      const Mapping* mapping = table_.find_overlapping(HostRange::of(begin, 1));
      if (mapping == nullptr || mapping->range.begin != begin) return Error{"no mapping starts there"};
      if (mapping->owner != owner) return Error{describe_origin(*mapping)};
      if (mapping->references.load(std::memory_order_relaxed) != 0) return Error{"a construct holds it (ompx_hold)"};
      // Acquire: pairs with the release in `Construct::settle`.
      if (!mapping->busy.load(std::memory_order_acquire)) {
        if (device_.wrapper != nullptr) device_.wrapper->unmapped(*mapping);
        table_.erase(*mapping);
        return {};
      }
    }
    wait_for_settlement(settlements);
  }
}

void DataEnvironment::forget_text_in(HostRange library) {
  const std::lock_guard writer(lock_);
  table_.for_each([&](Mapping& mapping) {
    if (library.contains(host_address(mapping.name.text))) mapping.name = {};
    if (library.contains(host_address(mapping.site.text))) mapping.site = {};
  });
}

void DataEnvironment::forget_other_threads() {
  lock_.forget_readers();
  // Their copies will never finish, so what they were copying is no longer mapped.
  std::vector<Mapping*> abandoned;
  table_.for_each([&](Mapping& mapping) {
    mapping.pins.store(0, std::memory_order_relaxed);
    if (mapping.busy.exchange(false, std::memory_order_relaxed) && mapping.owner == Mapping::Owner::kConstructs)
      abandoned.push_back(&mapping);
  });
  for (const Mapping* mapping : abandoned) table_.erase(*mapping);
}

std::string DataEnvironment::describe_nearest(DeviceAddress address) {
  std::size_t least = std::size_t{1} << 30;
  std::string text;
  const Reader reader(lock_);
  table_.for_each([&](const Mapping& mapping) {
    const auto offset = static_cast<std::size_t>(address) - static_cast<std::size_t>(mapping.device);
    const bool is_before = address < mapping.device;
    const std::size_t distance = is_before ? -offset : offset - std::min(offset, mapping.range.size());
    if (distance >= least) return;
    least = distance;
    text = format("\n  that is %s %s of the closest mapping:\n  %s", describe_size(distance).c_str(),
                  is_before ? "before the start" : "past the end", describe_origin(mapping).c_str());
  });
  return text;
}

void DataEnvironment::print_table() {
  std::string rows;
  {
    const std::lock_guard writer(lock_);
    table_.for_each([&](const Mapping& mapping) {
      rows += format("\n  %s is at %p: %s", describe(mapping).c_str(), to_pointer(mapping.device),
                     describe_references(mapping).c_str());
      if (is_known(mapping.site)) rows += ", mapped at " + describe(mapping.site);
    });
  }
  inform(device_.number, "%s%s", rows.empty() ? "nothing is mapped" : "mappings:", rows.c_str());
}

}  // namespace heddle::offload
