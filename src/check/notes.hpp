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
      : arena_(arena), tables_(*reinterpret_cast<Tables*>(arena.notes(1))) {}

  bool covers(std::uintptr_t address, std::size_t size = 1) const {
    return arena_.contains(device::DeviceAddress{address}, size);
  }
  std::uint8_t* bytes(std::uintptr_t address) const {
    return reinterpret_cast<std::uint8_t*>(arena_.view(device::DeviceAddress{address}));
  }
  std::uint8_t* states(std::uintptr_t address) const { return bytes(address) + arena_.size(); }
  /// Two bytes share one.
  Writer* writer(std::uintptr_t address) const {
    return reinterpret_cast<Writer*>(bytes(address & ~std::uintptr_t{1}) + 2 * arena_.size());
  }
  /// The host's bytes at their last transfer, or at the launch after a write.
  std::uint8_t* twin(std::uintptr_t address) const { return bytes(address) + 3 * arena_.size(); }

  HEDDLE_INLINE Summary summarize(std::uintptr_t address, std::size_t size) const {
    if (!covers(address, size)) return {0, 0};
    if (size >= kLongRun) return summarize_long(states(address), size);
    const std::uint8_t* const first = states(address);
    std::uint64_t all = UINT64_MAX;
    std::uint64_t any = 0;
    std::size_t done = 0;
    for (std::uint64_t word = 0; done + sizeof word <= size; done += sizeof word) {
      std::memcpy(&word, first + done, sizeof word);
      all &= word;
      any |= word;
    }
    for (const int half : {32, 16, 8}) {
      all &= all >> half;
      any |= any >> half;
    }
    for (; done < size; ++done) {
      all &= first[done];
      any |= first[done];
    }
    return {static_cast<std::uint8_t>(all), static_cast<std::uint8_t>(any)};
  }

  HEDDLE_INLINE void set_writer(std::uintptr_t address, std::size_t size, Writer number) const {
    std::fill_n(writer(address), (size + 1) / 2, number);
    *writer(address + size - 1) = number;
  }

  /// Whether a block's address is new each time, so that a stale pointer faults whatever its states say.
  bool is_aliased(std::uintptr_t address) const { return arena_.is_alias(device::DeviceAddress{address}); }

  /// For such a block, which is large: a summary of where the host may lack values, so that its states need no search.
  HEDDLE_INLINE void set_may_lack(std::uintptr_t address, std::size_t size, bool may_lack = true) const {
    // Relaxed: the end of a kernel orders these. Its threads share the line, so they seldom write it.
    for (std::atomic<bool>& flag : lack_flags(address, size)) {
      if (flag.load(std::memory_order_relaxed) != may_lack) flag.store(may_lack, std::memory_order_relaxed);
    }
  }
  bool host_lacks_any(std::uintptr_t address, std::size_t size) const {
    const auto is_set = [](const std::atomic<bool>& flag) { return flag.load(std::memory_order_relaxed); };
    return (!is_aliased(address) || std::ranges::any_of(lack_flags(address, size), is_set)) &&
           (summarize(address, size).any & kHostLacks) != 0;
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

  /// An instruction that has been reported is not asked about those addresses again, until `unmute_all`. It may well
  /// go wrong on another variable, but after a few it is muted altogether. For one thread at a time.
  void mute(std::uintptr_t instruction, std::uintptr_t begin, std::size_t size) const {
    Mutes& mutes = tables_.mutes[number_for(instruction)];
    const std::size_t count = mutes.round.load() == tables_.round.load() ? mutes.count.load() : 0;
    if (count == mutes.ranges.size()) return;
    mutes.ranges[count].begin.store(begin);
    mutes.ranges[count].size.store(size);
    mutes.count.store(count + 1);
    mutes.round.store(tables_.round.load());
  }
  bool is_muted(std::uintptr_t instruction, std::uintptr_t address) const {
    const Mutes& mutes = tables_.mutes[number_for(instruction)];
    if (mutes.round.load() != tables_.round.load()) return false;
    const std::span ranges(mutes.ranges.data(), mutes.count.load());
    return ranges.size() == mutes.ranges.size() || std::ranges::any_of(ranges, [&](const auto& each) {
             return address - each.begin.load() < each.size.load();
           });
  }
  void unmute_all() const { tables_.round.fetch_add(1); }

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

  /// As in `Hooks`, for a kernel.
  bool admit_sweep(std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) const {
    // The ends first, as reading the states of a wild range would bring them all into memory.
    if (!covers(address, size) || (*states(address) & states(address)[size - 1] & kInside) == 0) return false;
    const std::uint8_t all = summarize(address, size).all;
    if (use != Use::kWrite) return (all & kMayRead) != 0;
    if ((all & (kInside | kMayWrite)) == kInside) note_write(address, size, instruction);
    return (all & kInside) != 0;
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
  /// Less than the gaps between blocks.
  static constexpr std::size_t kBytesOfLackFlag = std::size_t{256} << 10;

  struct Mutes {
    struct Range {
      std::atomic<std::uintptr_t> begin;
      std::atomic<std::size_t> size;
    };
    std::atomic<std::uint64_t> round;
    std::atomic<std::size_t> count;
    std::array<Range, 8> ranges;
  };

  /// In the place of the notes for the arena's first bytes, which the heap leaves as a gap.
  struct Tables {
    std::array<std::atomic<std::uintptr_t>, 65536> instructions;
    std::atomic<std::uint64_t> round;
    std::array<Mutes, 65536> mutes;
    std::atomic<std::size_t> mirror_count;
    std::array<Mirror, 1024> mirrors;
    std::array<std::atomic<bool>, device::isolated::Arena::kAliasedSize / kBytesOfLackFlag> may_lack;
  };
  static_assert(sizeof(Tables) <= device::isolated::Arena::kUnusedStart);

  HEDDLE_INLINE std::span<std::atomic<bool>> lack_flags(std::uintptr_t address, std::size_t size) const {
    if (!is_aliased(address)) return {};
    const std::size_t offset = arena_.offset_of(device::DeviceAddress{address});
    return {&tables_.may_lack[offset / kBytesOfLackFlag],
            &tables_.may_lack[(offset + size - 1) / kBytesOfLackFlag] + 1};
  }

  HEDDLE_INLINE bool admit_sized(std::uintptr_t address, std::size_t size, Use use, std::uintptr_t instruction) const {
    const Summary summary = summarize(address, size);
    if ((summary.all & kInside) == 0) return is_muted(instruction, address);
    if (use != Use::kWrite)
      return (summary.all & kMayRead) != 0 || !is_suspect(address, size, use) || is_muted(instruction, address);
    note_write(address, size, instruction);
    return true;
  }

  HEDDLE_INLINE void note_write(std::uintptr_t address, std::size_t size, std::uintptr_t instruction) const {
    std::memset(states(address), kDeviceNewest, size);
    set_writer(address, size, number_for(instruction));
    set_may_lack(address, size);
  }

  static constexpr std::size_t kLongRun = 128;

  /// States mostly come in long runs, which the C library's widest instructions can skip.
  static Summary summarize_long(const std::uint8_t* states, std::size_t size) {
    constexpr std::size_t kPiece = 16384;
    Summary summary{UINT8_MAX, 0};
    for (std::size_t done = 0; done < size; done += kPiece) {
      const std::span piece(states + done, std::min(kPiece, size - done));
      const bool is_run = std::memcmp(piece.data(), piece.data() + 1, piece.size() - 1) == 0;
      std::uint8_t all = summary.all;
      std::uint8_t any = summary.any;
      for (const std::uint8_t state : is_run ? piece.first(1) : piece) {
        all &= state;
        any |= state;
      }
      summary = {all, any};
    }
    return summary;
  }

  const device::isolated::Arena& arena_;
  Tables& tables_;
};

}  // namespace heddle::check
