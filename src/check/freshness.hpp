#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "check/blocks.hpp"
#include "check/kinds.hpp"
#include "check/notes.hpp"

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
    std::uintptr_t noted;                  ///< Where the notes and the device's bytes are in the arena.
    std::unique_ptr<std::uint8_t[]> twin;  ///< The host's bytes at their last transfer, or at the launch after a write.
    // Hold the offsets that the host has written since the last launch.
    std::atomic<std::size_t> written_begin{SIZE_MAX};
    std::atomic<std::size_t> written_end{0};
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
  void pair(const Block& block, std::uintptr_t noted);
  /// A `declare target` variable starts as it is in the image, and the host may have changed its own since.
  void compare_with_host(const Block& block);
  /// Calls `give_back`, now or later.
  void remove(const Block& block);

  /// After the copies. `host` is the other end if the program named it, and zero in a construct.
  void copied_to_device(const Block& block, std::uintptr_t address, std::size_t size, std::uintptr_t host);
  void copied_to_host(const Block& block, std::uintptr_t address, std::size_t size, std::uintptr_t host);
  void before_launch();

  std::optional<Verdict> judge_device_read(std::uintptr_t address, std::size_t size, Use use);
  std::optional<Verdict> judge_host_read(Pair& pair, std::size_t offset, std::size_t size, Use use);

  /// Notes an access within the pair. False if `judge_host_read` must look at it.
  bool note_host_access(Pair& pair, std::size_t offset, std::size_t size, Use use, std::uintptr_t instruction);

  /// The first pair that ends after the address.
  Pair* pair_from(std::uintptr_t host_address);
  /// Where the last pair before that one ends.
  std::uintptr_t end_before(std::uintptr_t host_address) const;
  /// The host's memory there now holds something else.
  void forget(std::uintptr_t host_begin, std::size_t size);

  /// Changes whenever any device's pairs do.
  static std::uint64_t version() { return version_.load(std::memory_order_relaxed); }
  /// As in `Hooks`.
  static std::span<std::uintptr_t> pages();

 private:
  Pair* pair_of(const Block& block);
  void erase(Pair& pair);
  void settle_host_writes(Pair& pair);

  static inline constinit std::atomic<std::uint64_t> version_{1};

  const Notes notes_;
  const std::function<void(std::uintptr_t)> give_back_;
  std::map<std::uintptr_t, Pair*> by_host_end_;
  /// Pairs are reused and never freed, as a thread may still hold one that another has just erased.
  std::list<Pair> storage_;
  std::vector<Pair*> unused_;
  std::deque<std::pair<Pair*, std::uintptr_t>> unmapped_;  ///< With their blocks, oldest first. Some may have gone.
  std::size_t unmapped_bytes_ = 0;
  std::mutex written_mutex_;
  std::vector<Pair*> written_;
};

}  // namespace heddle::check
