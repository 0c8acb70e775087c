#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "base/result.hpp"
#include "offload/construct.hpp"
#include "offload/map_item.hpp"
#include "offload/mapping_table.hpp"
#include "offload/stream.hpp"
#include "sync/read_mostly_lock.hpp"

namespace heddle::offload {

/// What is mapped to one device, under the rules of the map clause. A construct is one atomic step: it counts each
/// mapping once, copies to those that it created and from those that it ended, whatever the order of its items.
///
/// A construct on resident data takes the lock only for reading, and changes only reference counts. Copies are made
/// outside the lock.
///
/// Invariant: under the lock for reading, a mapping is busy, or holds its data and is referenced. Only a writer makes
/// a mapping busy or takes its last reference. A construct that meets a busy mapping has changed nothing yet, and
/// waits holding nothing, so waits form no cycle. An update that is a reader pins what it copies. A construct that ends
/// a pinned mapping makes it busy, which keeps new pins away, and waits for those updates, which wait for nothing.
class DataEnvironment {
 public:
  explicit DataEnvironment(NumberedDevice device) : device_(device) {}

  /// From now on only `close` items get a copy.
  void share_host_memory() { shares_host_memory_.store(true, std::memory_order_relaxed); }
  bool shares_host_memory() const { return shares_host_memory_.load(std::memory_order_relaxed); }

  /// These return when the data has arrived. On failure they have changed nothing. `enter` sets each `device_base`,
  /// and leaves the items fit for the matching `exit`.
  Status enter(std::span<MapItem> items, Stream& stream);
  Status exit(std::span<MapItem> items, Stream& stream);
  Status update(std::span<MapItem> items, Stream& stream);

  std::optional<DeviceAddress> find(HostAddress address);

  /// Maps storage that somebody else owns, for good.
  Status associate(HostRange range, DeviceAddress address, Mapping::Owner owner, Name name);
  Status disassociate(HostAddress begin, Mapping::Owner owner);

  /// Mappings outlive the library that made them, but the text of their names does not.
  void forget_text_in(HostRange library);

  void print_table();
  /// Lines for the report of a kernel's fault at that address.
  std::string describe_nearest(DeviceAddress address);

  /// To be held across `fork`. The child then calls `forget_other_threads`.
  sync::Mutex& writers_mutex() { return lock_.writers_mutex(); }
  void forget_other_threads();

 private:
  using Reader = sync::ReadMostlyLock::Reader;

  template <Construct::Outcome (Construct::*kStep)(Construct::Access)>
  Status apply(std::span<MapItem> items, Stream& stream);
  void wait_for_settlement(std::uint32_t seen);
  void settle(Construct& construct);

  const NumberedDevice device_;
  std::atomic<bool> shares_host_memory_{false};
  MappingTable table_;
  /// Changes whenever mappings stop being busy. Its lowest bit says that somebody sleeps on it.
  std::atomic<std::uint32_t> settlements_{0};
  sync::ReadMostlyLock lock_;
};

}  // namespace heddle::offload
