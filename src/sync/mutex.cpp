#include "sync/mutex.hpp"

#include <algorithm>

#include "sync/spinner.hpp"

namespace heddle::sync {

// Each look at the word takes its line from the holder, so the looks grow rarer.
bool Mutex::spin_for_lock(std::uint32_t held) {
  constexpr std::uint32_t kLongestGap = 64;
  constexpr int kLooks = 40;
  constexpr int kLooksBetweenYields = 8;
  if (spin_policy.awake_ns.load(std::memory_order_relaxed) == 0) return false;

  std::uint32_t gap = 2;
  for (int look = 0; look < kLooks; ++look) {
    for (std::uint32_t pause = 0; pause < gap; ++pause) relax_processor();
    // The holder may be waiting for this processor.
    if (gap == kLongestGap && look % kLooksBetweenYields == 0) yield_processor();
    if (word_.load(std::memory_order_relaxed) == kFree && replace(kFree, held)) return true;
    gap = std::min(gap * 2, kLongestGap);
  }
  return false;
}

void Mutex::lock_contended(std::uint32_t held) {
  if (spin_for_lock(held)) return;
  // From here on other threads may sleep too, and only this one might know it.
  const std::uint32_t held_with_sleepers = held | kSleepers;
  // Acquire: pairs with the release in `unlock`.
  while ((word_.exchange(held_with_sleepers, std::memory_order_acquire) | kSleepers) == held_with_sleepers) {
    futex_wait(word_, held_with_sleepers);
    if (spin_for_lock(held_with_sleepers)) return;
  }
}

}  // namespace heddle::sync
