#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>

#include "base/compiler.hpp"
#include "check/hooks.hpp"
#include "device/isolated/arena.hpp"

namespace heddle::check {

inline constexpr std::uint8_t kDeviceNewest = kInside | kMayRead | kMayWrite;
inline constexpr std::uint8_t kInStep = kInside | kMayRead;

/// What the program and the device's process both know of an arena: the state of each byte, and which instruction
/// first wrote it since its last transfer. Threads touch the notes of the bytes that they access, and no others, so
/// the notes race only where the program does.
class Notes {
 public:
  /// A number for an instruction. Zero is unknown.
  using Writer = std::uint16_t;

  /// The bits that all of some states have, and those that any has.
  struct Summary {
    std::uint8_t all;
    std::uint8_t any;
  };

  /// A `declare target` variable lives in its image, so a block of the arena stands in for it.
  struct Mirror {
    std::uintptr_t variable;
    std::size_t size;
    std::uintptr_t block;
    std::atomic<bool> was_written;  ///< By the current kernel.
  };

  explicit Notes(const device::isolated::Arena& arena)
      : base_(static_cast<std::uintptr_t>(arena.base())),
        size_(arena.size()),
        bytes_(reinterpret_cast<std::uint8_t*>(arena.view(arena.base()))),
        states_(reinterpret_cast<std::uint8_t*>(arena.notes(0))),
        writers_(reinterpret_cast<Writer*>(arena.notes(1))),
        tables_(*reinterpret_cast<Tables*>(arena.notes(1))) {}

  bool covers(std::uintptr_t address) const { return address - base_ < size_; }
  std::uint8_t* bytes(std::uintptr_t address) const { return bytes_ + (address - base_); }
  std::uint8_t* states(std::uintptr_t address) const { return states_ + (address - base_); }
  /// Two bytes share one.
  Writer* writer(std::uintptr_t address) const { return writers_ + (address - base_) / 2; }

  HEDDLE_INLINE Summary summarize(std::uintptr_t address, std::size_t size) const {
    if (size > size_ - (address - base_)) return {0, 0};
    std::uint64_t all = UINT64_MAX;
    std::uint64_t any = 0;
    std::size_t done = 0;
    for (std::uint64_t word = 0; done + sizeof word <= size; done += sizeof word) {
      std::memcpy(&word, states(address) + done, sizeof word);
      all &= word;
      any |= word;
    }
    for (const int half : {32, 16, 8}) {
      all &= all >> half;
      any |= any >> half;
    }
    for (; done < size; ++done) {
      all &= states(address)[done];
      any |= states(address)[done];
    }
    return {static_cast<std::uint8_t>(all), static_cast<std::uint8_t>(any)};
  }

  HEDDLE_INLINE void set_writer(std::uintptr_t address, std::size_t size, Writer number) const {
    std::fill_n(writer(address), (size + 1) / 2, number);
    *writer(address + size - 1) = number;
  }

  Writer number_for(std::uintptr_t instruction) const {
    constexpr int kMostProbes = 16;
    auto number = static_cast<Writer>(instruction ^ (instruction >> 16));
    for (int probe = 0; probe < kMostProbes; ++probe, ++number) {
      // Relaxed: an entry is set once, and leads to nothing else.
      std::uintptr_t seen = tables_.instructions[number].load(std::memory_order_relaxed);
      if (number == 0) continue;
      if (seen == 0 && tables_.instructions[number].compare_exchange_strong(seen, instruction)) return number;
      if (seen == instruction) return number;
    }
    return 0;
  }
  std::uintptr_t instruction_of(Writer number) const { return tables_.instructions[number].load(); }

  /// An instruction that has been reported is not asked about again.
  void mute(std::uintptr_t instruction) const { tables_.is_muted[number_for(instruction)].store(true); }
  bool is_muted(std::uintptr_t instruction) const { return tables_.is_muted[number_for(instruction)].load(); }

  /// Notes a kernel's access. False if the checker must look at it first.
  HEDDLE_INLINE bool admit(std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) const {
    // With a constant size, the loops and library calls become a few instructions.
    switch (size) {
      case 0: return true;
      case 4: return admit_sized(address, 4, use, instruction);
      case 8: return admit_sized(address, 8, use, instruction);
      case 16: return admit_sized(address, 16, use, instruction);
      default: return admit_sized(address, size, use, instruction);
    }
  }

  /// A read is unset only if all of it is, and a copy is stale only if the host wrote all of it.
  bool is_suspect(std::uintptr_t address, std::size_t size, Use use) const {
    const Summary summary = summarize(address, size);
    if ((summary.all & kUnset) != 0) return true;
    if (use == Use::kCopy && (summary.all & kHostWrote) == 0) return false;
    return std::any_of(states(address), states(address) + size, is_stale_on_device);
  }
  static bool is_stale_on_device(std::uint8_t state) {
    return (state & (kHostWrote | kMayRead | kUnset)) == kHostWrote;
  }

  /// For one thread at a time. Null if there is no room.
  Mirror* add_mirror(std::uintptr_t variable, std::size_t size, std::uintptr_t block) const {
    if (mirrors().size() == tables_.mirrors.size()) return nullptr;
    auto* const mirror = new (&tables_.mirrors[mirrors().size()]) Mirror{variable, size, block, false};
    tables_.mirror_count.fetch_add(1);
    return mirror;
  }
  std::span<Mirror> mirrors() const { return std::span(tables_.mirrors).first(tables_.mirror_count.load()); }
  Mirror* mirror_of(std::uintptr_t address, std::size_t size) const {
    for (Mirror& mirror : mirrors()) {
      const std::size_t offset = address - mirror.variable;
      if (offset < mirror.size && size <= mirror.size - offset) return &mirror;
    }
    return nullptr;
  }

 private:
  /// In the place of the notes for the arena's first bytes, which the heap leaves as a gap.
  struct Tables {
    std::array<std::atomic<std::uintptr_t>, 65536> instructions;
    std::array<std::atomic<bool>, 65536> is_muted;
    std::atomic<std::size_t> mirror_count;
    std::array<Mirror, 1024> mirrors;
  };
  static_assert(sizeof(Tables) <= device::isolated::Arena::kUnusedStart);

  HEDDLE_INLINE bool admit_sized(std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) const {
    const Summary summary = summarize(address, size);
    if ((summary.all & kInside) == 0) return is_muted(instruction);
    if (use != Use::kWrite)
      return (summary.all & kMayRead) != 0 || !is_suspect(address, size, use) || is_muted(instruction);
    std::memset(states(address), kDeviceNewest, size);
    set_writer(address, size, number_for(instruction));
    return true;
  }

  std::uintptr_t base_;
  std::size_t size_;
  std::uint8_t* bytes_;
  std::uint8_t* states_;
  Writer* writers_;
  Tables& tables_;
};

}  // namespace heddle::check
