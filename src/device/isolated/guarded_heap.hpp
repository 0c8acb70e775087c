#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "device/isolated/arena.hpp"

namespace heddle::device::isolated {

/// Places blocks in an arena so that a stray access faults: each ends at a closed gap, and a freed one stays closed for
/// a while. The same calls give the same addresses in every run.
///
/// A process can have only so many mappings, so beyond `kMostGuarded` live blocks the rest are packed into open pages.
class GuardedHeap {
 public:
  static constexpr std::size_t kMostGuarded = 24'000;
  /// At least this many bytes before a block are its own, and as many after it unless a gap comes first.
  static constexpr std::size_t kMargin = 32;

  struct Request {
    std::size_t size;
    std::size_t alignment = 64;  ///< The address is `offset` past a multiple of this. A page at most.
    std::size_t offset = 0;
    MemoryKind kind = MemoryKind::kDevice;
  };

  /// A block with the spare bytes round it that kernels can reach without a fault.
  struct Placement {
    DeviceAddress address;
    std::size_t spare_before;
    std::size_t spare_after;
  };

  /// Opens or closes pages to kernels that run in another process. Empty if they run in this one.
  using SetOpen = std::function<void(const AccessChange&)>;

  GuardedHeap(const Arena& arena, SetOpen set_open) : arena_(arena), set_open_(std::move(set_open)) {
    if (arena.has_aliases()) used_[0] = Arena::kAliasedSize;
  }

  Result<Placement> allocate(const Request& request);
  void release(DeviceAddress address);
  /// The first half of `release`: the block is out of reach, but its place and its bytes stay until the second.
  void close(DeviceAddress address);

  /// Opens or closes a page that a kernel has strayed into, unless a block is there.
  void set_stray_page(DeviceAddress page, bool is_open);

 private:
  /// Room that holds one block at a time.
  struct Slot {
    DeviceAddress begin;
    std::size_t size;
    std::size_t uses = 0;  ///< Chooses the next alias, if it has any.
  };
  struct Tenancy {
    Slot slot;
    std::optional<Pages> opened;  ///< Empty if it is packed.
    bool is_for_host;
    bool is_closed = false;
  };
  /// Free slots of one size, oldest first.
  using Quarantine = std::deque<Slot>;

  std::optional<Slot> take_guarded(std::size_t size, bool is_for_host);
  std::optional<Slot> take_packed(std::size_t size, bool is_for_host);
  std::optional<DeviceAddress> take_fresh(std::size_t size, bool is_aliased = false);
  void set_open(Pages pages, bool is_for_host, bool is_open);
  void shrink_quarantine();

  const Arena& arena_;
  const SetOpen set_open_;
  std::mutex mutex_;
  std::unordered_map<DeviceAddress, Tenancy> live_;
  std::map<DeviceAddress, std::size_t> open_;  ///< The sizes of the runs of pages that are open for blocks.
  std::size_t guarded_count_ = 0;
  std::size_t live_bytes_ = 0;
  std::size_t resident_bytes_ = 0;  ///< In `resident_`.
  // By whether they have aliases.
  std::size_t used_[2] = {Arena::kUnusedStart, Arena::kUnusedStart};
  // By size, and then by that.
  std::map<std::pair<std::size_t, bool>, Quarantine> resident_;
  std::map<std::pair<std::size_t, bool>, Quarantine> discarded_;
  // By whether the host may use them.
  std::map<std::size_t, Quarantine> packed_[2];
  Slot packing_[2] = {};
};

}  // namespace heddle::device::isolated
