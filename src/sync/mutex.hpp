#pragma once

#include <cstdint>
#include <utility>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

/// A lock in four bytes that is free when zero, so it fits wherever a compiler reserves room for one.
/// Invariant: while a thread sleeps on the word, `kSleepers` is set there, or a woken thread is about to set it.
class Mutex {
 public:
  /// Locks that were taken in an earlier era count as free. A forked child starts a new era for the locks whose
  /// holders it did not inherit.
  enum class Era : std::uint32_t { kFirst = 2 };
  static constexpr Era after(Era era) { return Era{std::to_underlying(era) + 2}; }

  HEDDLE_INLINE void lock(Era era = Era::kFirst) {
    if (!try_lock(era)) [[unlikely]]
      lock_contended(std::to_underlying(era));
  }

  HEDDLE_INLINE bool try_lock(Era era = Era::kFirst) { return replace(kFree, std::to_underlying(era)); }

  HEDDLE_INLINE void unlock() {
    // Release: pairs with the acquire in `replace`.
    if ((word_.exchange(kFree, std::memory_order_release) & kSleepers) != 0) [[unlikely]]
      futex_wake_one(word_);
  }

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kSleepers = 1;

  bool replace(std::uint32_t seen, std::uint32_t held) {
    // Acquire: pairs with the release in `unlock`.
    return word_.compare_exchange_strong(seen, held, std::memory_order_acquire, std::memory_order_relaxed);
  }
  void lock_contended(std::uint32_t held);
  bool spin_for_lock(std::uint32_t held);

  Atomic<std::uint32_t> word_{kFree};
};

}  // namespace heddle::sync
