#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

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

/// Device memory as a sparse file in memory, which a process maps twice: at the device's own addresses, where pages
/// are closed until someone opens them, and as a view that is always open. The view goes on with room for notes.
class Arena {
 public:
  static constexpr std::size_t kDefaultSize = std::size_t{512} << 30;
  /// The heap leaves this much alone, so the notes on it are free for other uses.
  static constexpr std::size_t kUnusedStart = std::size_t{2} << 20;
  /// Bytes of notes for each byte of memory.
  static constexpr std::size_t kNotePlanes = 2;

  /// Far from all that Linux and the sanitizers place by themselves.
  static constexpr DeviceAddress default_base(int device_number) {
    return DeviceAddress{0x2000'0000'0000 + static_cast<std::uintptr_t>(device_number) * kDefaultSize};
  }

  static Result<std::unique_ptr<Arena>> create(DeviceAddress base, std::size_t size);
  /// Another process's arena.
  static Result<std::unique_ptr<Arena>> join(int descriptor, DeviceAddress base, std::size_t size);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  int descriptor() const { return descriptor_; }
  DeviceAddress base() const { return base_; }
  std::size_t size() const { return size_; }

  std::size_t offset_of(DeviceAddress address) const {
    return static_cast<std::uintptr_t>(address) - static_cast<std::uintptr_t>(base_);
  }
  bool contains(DeviceAddress address, std::size_t size = 1) const {
    return offset_of(address) < size_ && size <= size_ - offset_of(address);
  }

  std::byte* view(DeviceAddress address) const { return view_ + offset_of(address); }
  std::byte* notes(std::size_t plane) const { return view_ + (plane + 1) * size_; }

  /// In this process only. False if it has too many mappings.
  bool set_open(Pages pages, bool is_open) const;
  /// Gives the pages and their notes back to the system. They read as zeros afterwards.
  void discard(Pages pages) const;

 private:
  Arena(int descriptor, DeviceAddress base, std::size_t size, std::byte* view)
      : descriptor_(descriptor), base_(base), size_(size), view_(view) {}

  int descriptor_;
  DeviceAddress base_;
  std::size_t size_;
  std::byte* view_;
};

}  // namespace heddle::device::isolated
