#pragma once

#include "debug.hpp"

namespace heddle::gpu {

/// Excludes all threads of the device. It fits `omp_lock_t`, `omp_nest_lock_t` and a critical's name.
/// Invariant: the word is zero while the lock is free, and otherwise only its owner writes it.
class Lock {
 public:
  bool held_by_caller() const { return hardware::load(word_) >> kDepthBits == self(); }

  bool try_acquire() {
    if (hardware::load(word_) != 0 || !hardware::replace(word_, uint64_t{0}, self() << kDepthBits)) return false;
    hardware::fence<hardware::kDevice>();  // Pairs with `publish` in `release`.
    trace(TraceCategory::kSync, "takes the lock at {x}", this);
    return true;
  }

  void acquire() {
    HEDDLE_ASSERT(!held_by_caller(), "deadlock: the thread already holds the lock at {x}", this);
    while (!try_acquire()) hardware::pause();
  }

  void release() {
    expect_held();
    trace(TraceCategory::kSync, "releases the lock at {x}", this);
    hardware::publish<hardware::kDevice>(word_, uint64_t{0});
  }

  /// For the owner of a nestable lock. Returns the new depth.
  int deepen(int by) {
    expect_held();
    const uint64_t word = hardware::load(word_);
    const int depth = static_cast<int>(word & kMaxDepth) + by;
    if (depth > kMaxDepth) fail("the lock at {x} is nested more than {d} deep", this, kMaxDepth);
    hardware::store(word_, word + by);
    return depth;
  }

  void destroy() const { HEDDLE_ASSERT(word_ == 0, "the lock at {x} is destroyed while it is held", this); }

 private:
  static constexpr int kDepthBits = 16;
  static constexpr int kMaxDepth = (1 << kDepthBits) - 1;

  /// Launches that overlap have the same numbers for their teams and threads.
  static uint64_t self() {
    const uint32_t in_grid = hardware::block() % (1U << 21) * kMaxTeamSize + hardware::thread();
    return uint64_t{hardware::grid() % (1U << 16)} << 32 | (in_grid + 1);
  }

  void expect_held() const {
    HEDDLE_ASSERT(held_by_caller(), "the thread does not hold the lock at {x} that it unsets", this);
  }

  uint64_t word_ = 0;
};

}  // namespace heddle::gpu
