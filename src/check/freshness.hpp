#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "check/blocks.hpp"
#include "check/kinds.hpp"
#include "check/notes.hpp"
#include "check/written_pages.hpp"

namespace heddle::check {

/// Which side of one device has the newest value of each byte.
///
/// Instrumented code says what it writes. Other code writes too, so no read is wrong until the values bear it out: the
/// two sides must differ, the host's bytes must be as they were when last seen, and unset bytes must hold their filler.
/// All but `note_host_access` are called under the session's lock.
class Freshness {
 public:
  /// Host memory and its copy, which outlasts the mapping while the host lacks some of its values.
  struct Pair {
    std::uintptr_t host_end() const { return block.host + block.size; }
    std::uint8_t* host_bytes() const { return reinterpret_cast<std::uint8_t*>(block.host); }

    Block block;
    std::uintptr_t noted;  ///< Where the notes and the device's bytes are in the arena.
    bool has_twin = false;
    // Library code has been handed all from this offset on, if no state has been reset since.
    std::size_t handed_from = 0;
    std::uint64_t handed_after = 0;
  };

  /// A read that is wrong.
  struct Verdict {
    Kind kind;
    std::size_t offset;     ///< Of the first wrong byte in the access.
    std::uintptr_t writer;  ///< The instruction that wrote the newer value. Zero if there is none or it is not known.
  };

  /// `give_back` takes a block whose notes are no longer needed.
  Freshness(const device::isolated::Arena& arena, std::function<void(std::uintptr_t)> give_back)
      : notes_(arena), give_back_(std::move(give_back)) {}

  const Notes& notes() const { return notes_; }

  /// A block that is not `is_unset` is never in question.
  void add(std::uintptr_t begin, std::size_t size, bool is_unset);
  /// A mapping's, which is unset. Its notes wait for `complete`, as a copy is likely to replace them.
  void add_blank(std::uintptr_t begin, std::size_t size);
  /// Its twin waits too: most mappings end with their construct, and never need one.
  void pair(const Block& block, std::uintptr_t noted);
  /// At the end of each construct.
  void complete();
  /// A `declare target` variable starts as it is in the image, and the host may have changed its own since.
  void compare_with_host(const Block& block);
  /// Calls `give_back`, now or later.
  void remove(const Block& block);

  void before_copy(const Block& block, bool fills_it);
  /// After the copies. `host` is the other end if the program named it, and zero in a construct.
  void copied_to_device(const Block& block, std::uintptr_t address, std::size_t size, std::uintptr_t host);
  void copied_to_host(const Block& block, std::uintptr_t address, std::size_t size, std::uintptr_t host);
  void before_launch();

  std::optional<Verdict> judge_device_read(std::uintptr_t address, std::size_t size, Use use);
  std::optional<Verdict> judge_host_read(Pair& pair, std::size_t offset, std::size_t size, Use use);

  /// Notes an access within a pair, which another thread may be erasing. False if it is a read of what the host lacks.
  bool note_host_access(std::uintptr_t host, std::uintptr_t noted, std::size_t size, Use use,
                        std::uintptr_t instruction);
  /// Library code may write anything from the offset on.
  void hand_over(Pair& pair, std::size_t offset, std::uintptr_t instruction);

  /// The first pair that ends after the address.
  Pair* pair_from(std::uintptr_t host_address);
  /// Where the last pair before that one ends.
  std::uintptr_t end_before(std::uintptr_t host_address) const;
  /// The host's memory there now holds something else.
  void forget(std::uintptr_t host_begin, std::size_t size);

  /// Changes whenever any device's pairs do. Relaxed: the program orders a mapping before the accesses that it matters
  /// to, and a thread that sees a new number takes the session's lock.
  static std::uint64_t version() { return version_.load(std::memory_order_relaxed); }
  /// As in `Hooks`.
  static std::span<std::uintptr_t> pages();
  static bool is_any_near(std::uintptr_t host_begin, std::size_t size);

 private:
  Pair* pair_of(const Block& block);
  void erase(Pair& pair);
  void fill_blanks();
  void take_twin(Pair& pair);
  void settle_host_writes(Pair& pair, std::size_t begin, std::size_t end);

  static inline constinit std::atomic<std::uint64_t> version_{1};

  const Notes notes_;
  const std::function<void(std::uintptr_t)> give_back_;
  std::map<std::uintptr_t, Pair> by_host_end_;
  std::map<std::uintptr_t, std::size_t> blanks_;  ///< Their sizes.
  std::set<Pair*> twinless_;
  /// Where the originals and the blocks of unmapped pairs begin, oldest first. Some may have gone.
  std::deque<std::pair<std::uintptr_t, std::uintptr_t>> unmapped_;
  std::size_t unmapped_bytes_ = 0;
  std::uint64_t resets_ = 1;  ///< Counts the launches and copies, which reset states.
  WrittenPages written_;
};

}  // namespace heddle::check
