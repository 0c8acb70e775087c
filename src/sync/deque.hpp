#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

/// A work-stealing deque. Its owner pushes and pops at the bottom; one thief at a time takes a batch from the top.
/// A thief holds its items before it decides to keep them, so it can look into an item safely and leave it there.
///
/// Invariant: items are at the positions from top to bottom, and each goes to one thread. The owner lowers bottom and
/// then reads top; a thief raises top, marking it as claimed, and then reads bottom. Both are sequentially
/// consistent, so where they reach for the same item at least one sees the other, and whoever does gives way.
template <typename Item, std::uint32_t kLargestBatch = 32>
class Deque {
 public:
  using Position = std::uint64_t;
  static constexpr std::uint32_t kMostStolen = kLargestBatch;

  /// For the owner: where the next push goes.
  Position bottom() const { return bottom_.load(std::memory_order_relaxed); }
  /// Rises with each steal. It may briefly pass the bottom.
  Position top() const { return position_of(top_.load(std::memory_order_relaxed)); }

  /// False only if there was a moment with no item, and none that a thief might put back.
  bool may_have_items() const {
    const Position word = top_.load(std::memory_order_relaxed);
    return is_claimed(word) || position_of(word) < bottom();
  }

  /// For the owner. A fence is needed before waking thieves.
  HEDDLE_INLINE void push(Item* item) {
    const Position position = bottom();
    // A thief may still be reading up to a batch of slots below the top that it claimed.
    // Acquire: pairs with the release that ends an earlier thief's claim, after its reads.
    const Position oldest = position_of(top_.load(std::memory_order_acquire));
    if (position + kLargestBatch >= oldest + capacity_) [[unlikely]]
      grow();
    slot(position) = item;
    bottom_.store(position + 1, std::memory_order_release);  // Pairs with the load in `steal`.
  }

  /// For the owner: the newest item, if it is at `floor` or above.
  HEDDLE_INLINE Item* pop(Position floor) {
    const Position end = bottom();
    if (end <= floor) return nullptr;
    while (true) {
      const Position word = top_.load(std::memory_order_relaxed);
      if (position_of(word) < end) {
        bottom_.store(end - 1, std::memory_order_seq_cst);
        if (position_of(top_.load(std::memory_order_seq_cst)) < end) [[likely]]
          return slot(end - 1);
        bottom_.store(end, std::memory_order_release);  // Pairs with the load in `steal`.
      } else if (is_claimed(word)) {
        await_thief();
      } else {
        return nullptr;
      }
    }
  }

  /// For thieves: moves the oldest items to `loot`, half of them but `most` at most, and returns how many. It stops
  /// at the first item that `wanted` refuses, and takes none while another thief is here.
  template <typename Wanted>
  std::uint32_t steal(Item** loot, std::uint32_t most, Wanted&& wanted) {
    const Position word = top_.load(std::memory_order_relaxed);
    const Position first = position_of(word);
    const Position seen_end = bottom();
    if (is_claimed(word) || seen_end <= first) return 0;
    const Position claimed_end = first + std::min<Position>((seen_end - first + 1) / 2, most);
    if (!claim(word, claimed_end)) return 0;
    // Also acquires the slots and the items: pairs with the release in `push`.
    const Position end = std::min(claimed_end, bottom_.load(std::memory_order_seq_cst));
    std::uint32_t count = 0;
    for (; first + count < end; ++count) {
      Item* item = slot(first + count);
      if (!wanted(*item)) break;
      loot[count] = item;
    }
    end_claim(first + count);
    return count;
  }

  /// For the child of a fork, which has no thief left to finish its steal. The items that it claimed are lost.
  void drop_claim() { end_claim(std::min(top(), bottom())); }

 private:
  // The top's word holds a position and, in its lowest bit, whether the position is only a claim.
  static Position position_of(Position word) { return word >> 1; }
  static bool is_claimed(Position word) { return (word & 1) != 0; }

  // Also acquires `slots_`: pairs with the release in `end_claim`.
  bool claim(Position seen_word, Position end) {
    return top_.compare_exchange_strong(seen_word, (end << 1) | 1, std::memory_order_seq_cst,
                                        std::memory_order_relaxed);
  }
  // Release: pairs with `claim`, and with the acquire in `push`.
  void end_claim(Position top) { top_.store(top << 1, std::memory_order_release); }

  Plain<Item*>& slot(Position position) { return slots_[position & (capacity_ - 1)]; }

  // A claim is brief, unless the thief has lost its processor.
  [[gnu::noinline]] void await_thief() const {
    constexpr int kPollsBeforeYield = 128;
    for (int polls = 0; is_claimed(top_.load(std::memory_order_relaxed)); ++polls) {
      if (polls < kPollsBeforeYield) {
        relax_processor();
      } else {
        yield_processor();
      }
    }
  }

  HEDDLE_COLD void grow() {
    const Position capacity = std::max<Position>(capacity_ * 2, Position{kLargestBatch} * 2);
    auto slots = std::make_unique<Plain<Item*>[]>(capacity);
    // An empty claim keeps thieves out.
    Position first = top();
    for (; !claim(first << 1, first); first = top()) await_thief();
    for (Position position = first; position < bottom(); ++position) {
      slots[position & (capacity - 1)] = static_cast<Item*>(slot(position));
    }
    slots_ = std::move(slots);
    capacity_ = capacity;
    end_claim(first);
  }

  // One line for all: whoever touches one end reads the other as well.
  alignas(kFalseSharingRange) Atomic<Position> top_{0};
  Atomic<Position> bottom_{0};
  Position capacity_ = 0;
  std::unique_ptr<Plain<Item*>[]> slots_;
};

}  // namespace heddle::sync
