#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "device/access_watcher.hpp"
#include "device/emu/kernel_abi.hpp"

namespace heddle::device::emu {

class Team;

/// A stretch of memory that kernels may use.
struct Extent {
  std::uintptr_t begin;
  std::size_t size;
  const char* name;  ///< Null for a block of the heap.
};

/// The blocks that a watched device has handed to its own runtime, or to kernels through `malloc`.
class OwnBlocks {
 public:
  /// How far behind a block an access is still blamed on it.
  static constexpr std::size_t kNearBytes = 64;

  void add(void* block, std::size_t size);
  /// False if no block starts there.
  bool remove(const void* block);
  /// The last block that starts at or below `address`, if `address` is in it or close behind it.
  std::optional<Extent> near(std::uintptr_t address) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<std::uintptr_t, std::size_t> sizes_;
  /// Spares most look-ups the lock. Relaxed: whatever tells a thread of a block's address also orders this.
  std::atomic<std::uintptr_t> lowest_ = UINTPTR_MAX;
};

/// Judges a program's accesses to its own variables, stacks and heap, and shows the watcher all others.
class WatchedProgram {
 public:
  WatchedProgram(AccessWatcher& watcher, OwnBlocks& blocks, const ProgramRecord& record);

  void check(const AccessWatcher::Access& access, const Team& team) const;
  OwnBlocks& blocks() const { return blocks_; }

 private:
  /// Empty if the memory is not the device's own. Otherwise what is wrong with the access, which is mostly nothing.
  std::optional<std::string> judge(const AccessWatcher::Access& access, const Team& team) const;

  AccessWatcher& watcher_;
  OwnBlocks& blocks_;
  std::span<const std::byte> loaded_;
  std::size_t static_shared_bytes_;
  std::vector<Extent> globals_;  ///< Ascending, as is the next.
  std::vector<Extent> shared_;   ///< By offset.
};

}  // namespace heddle::device::emu
