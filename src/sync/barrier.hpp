#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "sync/platform.hpp"
#include "sync/tree.hpp"
#include "sync/waiter.hpp"

namespace heddle::sync {

/// A tree of counters. Threads count themselves in at their group's node; the last goes on to the node above, and
/// on its way back lets the group go. A small team has only the root, and so passes with one transfer of one line.
///
/// Invariant: counters only rise. In each round a node gains one for each of its arrivals and, unless it is the root,
/// one more when it is released. Nobody arrives for the next round before that, so the round is complete exactly
/// when the counter has reached `rounds * steps`.
template <std::uint32_t kFanIn = tree::kFanOut>
class Barrier {
 public:
  /// Starts again at round zero. No thread may be inside.
  void reset(std::uint32_t threads) {
    std::uint32_t needed = 1;
    for (std::uint32_t width = threads; width > kFanIn;) needed += width = divide_rounding_up(width, kFanIn);
    if (needed > capacity_) {
      nodes_ = std::make_unique<Node[]>(needed);
      capacity_ = needed;
    }
    for (std::uint32_t node = 0; node < needed; ++node) nodes_[node].count.store(0, std::memory_order_relaxed);
    threads_ = threads;
    root_ = &nodes_[needed - 1];
    root_->claims.store(0, std::memory_order_relaxed);
  }

  /// `round` counts this thread's earlier passes. `wait(ready, list)` returns true once `ready()` holds, sleeping on
  /// `list` if need be, or false to give up. Then this returns false too, and the barrier needs a `reset`.
  template <typename Wait>
  HEDDLE_INLINE bool pass(std::uint32_t thread, std::uint32_t round, Wait&& wait) {
    if (threads_ <= kFanIn) [[likely]]
      return pass_root(threads_, round, wait);
    return pass_level(nodes_.get(), threads_, thread, round, wait);
  }

  /// What one thread knows of the turns that `claim` hands out.
  struct Turns {
    std::uint64_t next = 0;
    std::uint64_t known_taken = 0;
  };

  /// True for the first thread to ask for a turn. Each thread asks for every turn, and one that is behind looks again
  /// only when it has caught up. The counter shares the root's line, which the last thread through already holds.
  HEDDLE_INLINE bool claim(Turns& turns) {
    const std::uint64_t turn = turns.next++;
    if (turn < turns.known_taken) return false;
    turns.known_taken = root_->claims.load(std::memory_order_relaxed);
    return turns.known_taken == turn &&
           root_->claims.compare_exchange_strong(turns.known_taken, turn + 1, std::memory_order_relaxed);
  }

 private:
  struct Node {
    alignas(kFalseSharingRange) Atomic<std::uint32_t> count{0};
    Atomic<std::uint64_t> claims{0};
    alignas(kFalseSharingRange) WaitList sleepers;

    // Releases what this thread did to the load in `await`, and acquires the same from earlier arrivals.
    // Sequentially consistent for the wake-up that may follow.
    std::uint32_t step() { return count.fetch_add(1, std::memory_order_seq_cst) + 1; }

    template <typename Wait>
    HEDDLE_INLINE bool await(std::uint32_t goal, Wait& wait) {
      // Acquire: pairs with `step`.
      return wait([this, goal] { return static_cast<std::int32_t>(count.load(std::memory_order_acquire) - goal) >= 0; },
                  sleepers);
    }
  };

  template <typename Wait>
  HEDDLE_INLINE bool pass_root(std::uint32_t arrivals, std::uint32_t round, Wait& wait) {
    Node& root = *root_;
    const std::uint32_t goal = (round + 1) * arrivals;
    if (root.step() != goal) return root.await(goal, wait);
    root.sleepers.wake_all();
    return true;
  }

  /// `level` is the first of the nodes at which `width` arrivals meet, and this one is number `position`.
  template <typename Wait>
  bool pass_level(Node* level, std::uint32_t width, std::uint32_t position, std::uint32_t round, Wait& wait) {
    if (width <= kFanIn) return pass_root(width, round, wait);
    const std::uint32_t group = position / kFanIn;
    const std::uint32_t groups = divide_rounding_up(width, kFanIn);
    const std::uint32_t goal = (round + 1) * (std::min(kFanIn, width - group * kFanIn) + 1);
    Node& node = level[group];
    if (node.step() != goal - 1) return node.await(goal, wait);
    if (!pass_level(level + groups, groups, group, round, wait)) return false;
    node.step();
    node.sleepers.wake_all();
    return true;
  }

  Node* root_ = nullptr;
  std::uint32_t threads_ = 0;
  std::uint32_t capacity_ = 0;
  std::unique_ptr<Node[]> nodes_;
};

}  // namespace heddle::sync
