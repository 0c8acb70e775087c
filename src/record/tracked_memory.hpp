#pragma once

#include <unistd.h>

#include <map>

#include "device/device.hpp"
#include "os/written_pages.hpp"
#include "record/arena.hpp"
#include "record/file/mirror.hpp"

namespace heddle::record {

/// A device's memory while it is recorded: it hands out blocks at steady addresses, and knows where to look for
/// changes.
class TrackedMemory {
 public:
  TrackedMemory(device::Device& device, int device_number, bool asks_for_written_pages);

  /// Whether such blocks have the same addresses in every run.
  bool is_steady(device::MemoryKind kind) const { return is_host_memory_ || kind == device::MemoryKind::kDevice; }

  /// The address is `offset` past an aligned one.
  Result<std::uint64_t> allocate(std::uint64_t size, std::uint64_t offset, device::MemoryKind kind);
  void release(std::uint64_t address, std::uint64_t size, device::MemoryKind kind);

  /// For memory that something else allocated.
  void watch(Range range) { outside_.add(range); }
  void stop_watching(Range range) { outside_.remove(range); }

  /// In a forked child, for a mirror that has seen nothing.
  void start_afresh();

  /// All that is in use and may have changed since the last time. The device must be idle.
  void show_input(Mirror& mirror);
  /// The same, without the blocks that other threads have allocated while the kernel ran.
  void show_output(Mirror& mirror);

 private:
  void watch_pages(Range range);
  RangeSet take_suspects();
  void show(const RangeSet& suspects, Mirror& mirror);

  device::Device& device_;
  const bool is_host_memory_;
  Arena arena_;
  std::map<std::uint64_t, Range> blocks_;  ///< With their padding, by the address that was given out.
  RangeSet in_use_;                        ///< Those blocks.
  RangeSet fresh_;                         ///< Those since the last input, which ignored writes to them.
  RangeSet outside_;
  /// Null unless it watches the whole arena. Never destroyed: the program may have closed its descriptors, and have
  /// their numbers for files of its own.
  const os::WrittenPages* written_pages_ = nullptr;
  pid_t watching_process_ = getpid();  ///< A forked child inherits descriptors that act on its parent.
  Bytes buffer_;
};

}  // namespace heddle::record
