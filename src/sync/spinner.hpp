#pragma once

#include <array>
#include <cstdint>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

/// How all threads of the process wait. It is a hint, so it is read and written without ordering.
struct alignas(kFalseSharingRange) SpinPolicy {
  /// Long enough to bridge a millisecond of serial work, and short enough that an idle pool soon costs nothing.
  static constexpr std::uint64_t kDefaultAwakeNs = 2'000'000;

  /// How long a waiting thread stays awake before it sleeps.
  std::atomic<std::uint64_t> awake_ns{kDefaultAwakeNs};

  /// Whoever has chosen a policy gets just that, with none of the guesses that go with this one.
  bool is_default() const { return awake_ns.load(std::memory_order_relaxed) == kDefaultAwakeNs; }
};
extern constinit SpinPolicy spin_policy;

/// What one thread has learnt from its earlier waits.
struct SpinHistory {
  static constexpr std::uint32_t kMostPolls = 512;

  /// Polls between two yields. Falls while yields show that another thread wants this processor.
  std::uint32_t polls = kMostPolls;
  /// A yield to a busy process loses a whole time slice, whereas a sleeper is woken at once. After such a loss the
  /// thread sleeps instead of yielding until this time.
  std::uint64_t avoid_yield_until = 0;
  std::uint64_t avoid_yield_for = 0;
  /// The next wait that outlasts its first spin goes to sleep, whatever the policy says.
  bool is_drowsy = false;
  /// How long its last two waits with a sleep in them took, the latest first.
  std::array<std::uint64_t, 2> long_waits_ns{};
};

/// Paces the awake part of one wait: it spins, then yields between spins, then says that it is time to sleep.
class Spinner {
 public:
  static constexpr std::uint64_t kForever = ~std::uint64_t{0};

  explicit Spinner(SpinHistory& history) : history_(history), polls_left_(history.polls) {}

  /// Lets a moment pass. False when the caller should sleep instead.
  HEDDLE_INLINE bool pause() {
    if (polls_left_ == 0) [[unlikely]]
      return yield_or_give_up();
    --polls_left_;
    relax_processor();
    return true;
  }

  /// For how long to sleep. Where the last long waits took the same time, as the serial phases of a program's steps
  /// do, the thread wakes just before this one is due to end, and so is at work at once.
  std::uint64_t nap_ns();
  /// After a sleep.
  void resume();

 private:
  bool yield_or_give_up();
  void learn(std::uint64_t yield_began, std::uint64_t yield_ended);

  SpinHistory& history_;
  std::uint32_t polls_left_;
  /// When the wait first outlasted its polls, and when its present awake part did. Zero until then.
  std::uint64_t began_ = 0;
  std::uint64_t awake_since_ = 0;
  /// How much longer than the policy says the present awake part may last.
  std::uint64_t overtime_ns_ = 0;
  bool has_slept_ = false;
};

}  // namespace heddle::sync
