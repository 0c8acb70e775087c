#pragma once

#include <cstdint>

#include "base/compiler.hpp"
#include "base/function_ref.hpp"
#include "sync/mutex.hpp"
#include "sync/platform.hpp"
#include "sync/spinner.hpp"

namespace heddle::sync {

class Waiter;

/// The sleepers who care about some event whose source does not know them by name.
///
/// Waking costs one load while nobody sleeps. As for `Waiter::wake`, the event must first be published with a
/// sequentially consistent operation, or be followed by `full_fence`.
class WaitList {
 public:
  /// `wake_one` prefers those at the front. `wake_all` is sure to reach only those who enlisted at the back.
  enum class End : std::uint8_t { kFront, kBack };

  HEDDLE_INLINE void wake_one() {
    if (occupied()) [[unlikely]]
      wake(1);
  }
  HEDDLE_INLINE void wake_all() {
    if (occupied()) [[unlikely]]
      wake(~0U);
  }

 private:
  friend class Waiter;

  /// Lives on the sleeper's stack. The list is a ring, and `next` is null in an entry that is not on it.
  struct Entry {
    Plain<Waiter*> waiter;
    Plain<Entry*> next;
    Plain<Entry*> previous;
  };

  // Sequentially consistent: pairs with the fence in `Waiter::sleep_unless`.
  bool occupied() const { return front_.load(std::memory_order_seq_cst) != nullptr; }
  void wake(std::uint32_t count);
  void add(Entry& entry, End end);
  void remove(Entry& entry);
  void unlink(Entry& entry);

  Atomic<Entry*> front_{nullptr};
  Mutex mutex_;
  Plain<std::uint32_t> size_{0};
};

/// One thread's means of waiting. It must outlive every thread that may wake it.
///
/// Invariant: no wake-up is lost. The sleeper announces itself, fences, and then tests its condition; the waker makes
/// the condition true, fences, and then looks for sleepers. So at least one sees what the other wrote.
class Waiter {
 public:
  static constexpr std::uint64_t kForever = Spinner::kForever;

  /// Where else, besides by name, a sleeper can be woken. Either list may be null.
  struct Lists {
    WaitList* event = nullptr;
    WaitList* work = nullptr;
    WaitList::End work_end = WaitList::End::kFront;
  };

  /// Returns once `ready()` holds. Whoever makes it hold calls `wake`, or wakes one of the lists.
  template <typename Ready>
  HEDDLE_INLINE void wait(Ready&& ready, WaitList* event = nullptr, WaitList* other_event = nullptr) {
    if (ready()) return;
    Spinner spinner(history_);
    do {
      if (!spinner.pause()) [[unlikely]] {
        sleep_unless(ready, {event, other_event, WaitList::End::kBack}, spinner.nap_ns());
        spinner.resume();
      }
    } while (!ready());
  }

  /// Sleeps until woken, unless `ready()` holds at a moment when no wake-up can be missed any more. It may also
  /// return for no reason.
  void sleep_unless(FunctionRef<bool()> ready, Lists lists, std::uint64_t timeout_ns = kForever);

  /// True if the thread was asleep. What it waits for must first be published with a sequentially consistent
  /// operation, or be followed by `full_fence`.
  HEDDLE_INLINE bool wake() {
    // Sequentially consistent: pairs with the fence in `sleep_unless`.
    return state_.load(std::memory_order_seq_cst) == kAsleep && wake_sleeper();
  }

  SpinHistory& history() { return history_; }

 private:
  static constexpr std::uint32_t kAwake = 0;
  static constexpr std::uint32_t kAsleep = 1;

  bool wake_sleeper();

  // Others read this at every signal, so it shares its line with nothing that changes often.
  alignas(kFalseSharingRange) Atomic<std::uint32_t> state_{kAwake};
  alignas(kFalseSharingRange) SpinHistory history_;
};

}  // namespace heddle::sync
