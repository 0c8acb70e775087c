#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "device/device.hpp"

namespace heddle::device::isolated {

/// Whole pages at device addresses.
struct Pages {
  /// Those that the bytes touch.
  static Pages around(DeviceAddress address, std::size_t size);
  static std::size_t size_of_one();

  DeviceAddress begin;
  std::size_t size;
};

struct AccessChange {
  Pages pages;
  bool is_open;
  bool is_spare = false;  ///< For a kernel that has strayed there, and not for a block.
};

/// Device memory as a sparse file in memory, which a process maps twice: at the device's own addresses, where pages
/// are closed until someone opens them, and as a view that is always open. The view goes on with room for notes.
///
/// With aliases, the device's addresses go on past the file's size and show its start again and again. A block can then
/// have an address that is new, so that stale pointers fault, and pages that are still in the caches.
class Arena {
 public:
  static constexpr std::size_t kDefaultSize = std::size_t{512} << 30;
  /// The heap leaves this much alone, so the notes on it are free for other uses.
  static constexpr std::size_t kUnusedStart = std::size_t{16} << 20;
  /// Bytes of notes for each byte of memory.
  static constexpr std::size_t kNotePlanes = 3;
  /// How much of the file has aliases, and how many of them are for blocks. There is one more.
  static constexpr std::size_t kAliasedSize = std::size_t{16} << 30;
  static constexpr std::size_t kAliases = 15;
  static constexpr std::size_t kAliasesSpan = (kAliases + 1) * kAliasedSize;

  /// Far from all that Linux and AddressSanitizer place by themselves.
  static constexpr DeviceAddress default_base(int device_number) {
    return DeviceAddress{0x2000'0000'0000 + static_cast<std::uintptr_t>(device_number) * (kDefaultSize + kAliasesSpan)};
  }

  static Result<std::unique_ptr<Arena>> create(DeviceAddress base, std::size_t size, bool has_aliases = false);
  /// Another process's arena.
  static Result<std::unique_ptr<Arena>> join(int descriptor, DeviceAddress base, std::size_t size, bool has_aliases);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  int descriptor() const { return descriptor_; }
  DeviceAddress base() const { return base_; }
  std::size_t size() const { return size_; }
  /// Of the device's addresses.
  std::size_t span() const { return span_; }
  bool has_aliases() const { return span_ != size_; }

  /// In the file.
  std::size_t offset_of(DeviceAddress address) const {
    return is_alias(address) ? (distance_to(address) - size_) % kAliasedSize : distance_to(address);
  }
  bool is_alias(DeviceAddress address) const { return distance_to(address) >= size_; }
  DeviceAddress alias(DeviceAddress address, std::size_t number) const {
    return base_ + static_cast<std::ptrdiff_t>(size_ + number * kAliasedSize + offset_of(address));
  }
  bool contains(DeviceAddress address, std::size_t size = 1) const {
    return distance_to(address) < span_ && size <= size_ - offset_of(address);
  }

  std::byte* view(DeviceAddress address) const { return view_ + offset_of(address); }
  std::byte* notes(std::size_t plane) const { return view_ + (plane + 1) * size_; }

  /// Maps a plane, or with none the memory itself, in the order of the device's addresses. Null if that fails.
  std::byte* map_span(void* place, std::optional<std::size_t> plane, int protection) const;
  /// In this process only. False if it has too many mappings.
  bool set_open(Pages pages, bool is_open) const;
  /// Gives the pages and their notes back to the system. They read as zeros afterwards.
  void discard(Pages pages) const;

 private:
  Arena(int descriptor, DeviceAddress base, std::size_t size, std::size_t span)
      : descriptor_(descriptor), base_(base), size_(size), span_(span) {}

  std::size_t distance_to(DeviceAddress address) const {
    return static_cast<std::uintptr_t>(address) - static_cast<std::uintptr_t>(base_);
  }

  int descriptor_;
  DeviceAddress base_;
  std::size_t size_;
  std::size_t span_;
  std::byte* own_ = nullptr;
  std::byte* view_ = nullptr;
};

}  // namespace heddle::device::isolated
