#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "base/compiler.hpp"

namespace heddle::core {

class DependenceGraph;
class Team;
class Thread;
struct Task;

/// The deferred children of one task. It is apart from the parent, which may end before they do.
///
/// Invariant: `local_ + shared_ - kOpen` children are incomplete. Only the parent's thread touches `local_`, so a
/// child that is not stolen costs no atomic operation. When the parent ends it moves `local_` over and takes `kOpen`
/// away, and whoever then brings `shared_` to zero frees the family.
class Family {
 public:
  /// Names one family for as long as the process lives. Zero names none.
  using Id = std::uint64_t;

  /// For the thread's current task.
  static Family& open(Thread& thread);
  /// For the parent, as it ends or reaches a barrier.
  void close(Thread& thread);

  // For the parent's thread.
  void add_child() { ++local_; }
  bool is_open_on(const Thread& thread) const { return owner_ == &thread && open_; }
  void remove_child() { --local_; }
  // Acquire: pairs with the subtraction in `remove_children`.
  std::int64_t incomplete() const { return local_ + shared_.load(std::memory_order_acquire) - kOpen; }

  /// For a running child, on any thread.
  void add_sibling() { shared_.fetch_add(1, std::memory_order_relaxed); }
  /// For any thread. The family may be gone afterwards.
  void remove_children(Thread& thread, std::int64_t count);

  Id id() const { return lineage_[0]; }
  /// True only if the children here descend from the parent of `ancestor`. It knows the parents from which the last
  /// few steals were made, and those are the ones that wait for work on other threads.
  bool descends_from(Id ancestor) const { return ancestor != 0 && std::ranges::contains(lineage_, ancestor); }

  Thread& owner() const { return *owner_; }
  Team& team() const { return *team_; }
  std::uint64_t phase() const { return phase_; }

  /// Null until a child has dependences.
  DependenceGraph* graph() const { return graph_; }
  DependenceGraph& open_graph();

  /// In a team of one: how the children with dependences are run. See task/spawn.cpp.
  enum class Order : std::uint8_t { kDeferredSoFar, kAsMade, kAlwaysDeferred };
  Order& order() { return order_; }

  /// How many incomplete children the parent may have before it must help or wait. See task/throttle.hpp.
  struct Quota {
    std::int64_t look_at = 0;  ///< The count is worth a look once `local_` gets here.
    std::uint8_t doublings = 0;
  };
  Quota& quota() { return quota_; }
  bool may_exceed_quota() const { return local_ >= quota_.look_at; }
  void look_at_quota_after(std::int64_t children) { quota_.look_at = local_ + children; }

 private:
  static constexpr std::int64_t kOpen = std::int64_t{1} << 62;

  explicit Family(Thread& thread);
  void destroy(Thread& thread);

  Thread* owner_;
  Team* team_;
  std::uint64_t phase_;
  std::array<Id, 4> lineage_{};
  DependenceGraph* graph_ = nullptr;

  alignas(kCacheLine) std::int64_t local_ = 0;
  Quota quota_;
  bool open_ = true;
  Order order_ = Order::kDeferredSoFar;

  alignas(kCacheLine) std::atomic<std::int64_t> shared_{kOpen};
};

}  // namespace heddle::core
