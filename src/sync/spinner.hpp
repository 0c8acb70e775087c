#pragma once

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
};

/// Paces the awake part of one wait: it spins, then yields between spins, then says that it is time to sleep.
class Spinner {
 public:
  explicit Spinner(SpinHistory& history) : history_(history) { restart(); }

  /// Lets a moment pass. False when the caller should sleep instead.
  HEDDLE_INLINE bool pause() {
    if (polls_left_ == 0) [[unlikely]]
      return yield_or_give_up();
    --polls_left_;
    relax_processor();
    return true;
  }

  void restart() {
    polls_left_ = history_.polls;
    began_ = 0;
  }

 private:
  bool yield_or_give_up();
  void learn(std::uint64_t yield_began, std::uint64_t yield_ended);

  SpinHistory& history_;
  std::uint32_t polls_left_;
  std::uint64_t began_;
};

}  // namespace heddle::sync
