#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/compiler.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"
#include "sync/mutex.hpp"

/// The program's locks and critical sections. Each is free when zero, and fits the least room that a compiler gives.
namespace heddle::core {

class Lock {
 public:
  using Era = sync::Mutex::Era;

  HEDDLE_INLINE void lock(events::Exclusion kind, CodeAddress caller, Era era = Era::kFirst, std::uint32_t hint = 0) {
    events::attached() ? lock_and_tell(kind, caller, era, hint) : mutex_.lock(era);
  }

  HEDDLE_INLINE bool try_lock(events::Exclusion kind, CodeAddress caller) {
    return events::attached() ? try_lock_and_tell(kind, caller) : mutex_.try_lock();
  }

  HEDDLE_INLINE void unlock(events::Exclusion kind, CodeAddress caller) {
    events::attached() ? unlock_and_tell(kind, caller) : mutex_.unlock();
  }

  HEDDLE_INLINE void tell(events::ExclusionStep step, events::Exclusion kind, CodeAddress caller,
                          std::uint32_t hint = 0) const {
    events::emit(&events::Listener::exclusion, step, kind, this, hint, caller);
  }

  /// For its holder, when a new era would free it.
  void hold_on_into(Era era) { std::construct_at(&mutex_)->lock(era); }

 private:
  // Apart, so that with no tool an entry point has nothing to keep across a call.
  void lock_and_tell(events::Exclusion kind, CodeAddress caller, Era era, std::uint32_t hint);
  bool try_lock_and_tell(events::Exclusion kind, CodeAddress caller);
  void unlock_and_tell(events::Exclusion kind, CodeAddress caller);

  sync::Mutex mutex_;
};

/// A global lock that shares its cache lines with nothing.
template <typename AnyLock>
struct alignas(kFalseSharingRange) Apart : AnyLock {};

/// A lock that the task which holds it may take again. There is no room in it for the task's address, so each thread
/// keeps a list of the nest locks that its tasks hold.
class NestLock {
 public:
  void lock(Thread& thread, CodeAddress caller);
  /// The new depth, or zero if another task holds it.
  std::uint32_t try_lock(Thread& thread, CodeAddress caller);
  void unlock(Thread& thread, CodeAddress caller);

  void tell(events::ExclusionStep step, CodeAddress caller, std::uint32_t hint = 0) const {
    lock_.tell(step, events::Exclusion::kNestLock, caller, hint);
  }

 private:
  /// Null unless one of the thread's tasks holds the lock.
  Thread::HeldLock* holding(Thread& thread) const;
  /// The new depth, or zero if the current task does not hold the lock.
  std::uint32_t enter_again(Thread& thread, events::ExclusionStep request, CodeAddress caller);
  std::uint32_t enter_first(Thread& thread);
  [[noreturn]] HEDDLE_COLD void refuse_unlock() const;

  Lock lock_;
  /// Where it is in the holder's list. Other threads read it only to find that their own list disagrees.
  std::atomic<std::uint32_t> position_{0};
};

HEDDLE_INLINE Thread::HeldLock* NestLock::holding(Thread& thread) const {
  const std::uint32_t position = position_.load(std::memory_order_relaxed);
  auto& held = thread.nest_locks_held;
  return position < held.size() && held[position].lock == this ? &held[position] : nullptr;
}

HEDDLE_INLINE std::uint32_t NestLock::enter_again(Thread& thread, events::ExclusionStep request, CodeAddress caller) {
  Thread::HeldLock* held = holding(thread);
  if (held == nullptr || held->task != thread.task) return 0;
  tell(request, caller);
  tell(events::ExclusionStep::kAcquiredAgain, caller);
  return ++held->depth;
}

HEDDLE_INLINE std::uint32_t NestLock::enter_first(Thread& thread) {
  position_.store(static_cast<std::uint32_t>(thread.nest_locks_held.size()), std::memory_order_relaxed);
  Thread::HeldLock& held = thread.nest_locks_held.emplace_back();
  held.lock = this;
  held.task = thread.task;
  return held.depth = 1;
}

HEDDLE_INLINE void NestLock::lock(Thread& thread, CodeAddress caller) {
  if (enter_again(thread, events::ExclusionStep::kRequested, caller) != 0) return;
  lock_.lock(events::Exclusion::kNestLock, caller);
  enter_first(thread);
}

HEDDLE_INLINE std::uint32_t NestLock::try_lock(Thread& thread, CodeAddress caller) {
  if (const std::uint32_t depth = enter_again(thread, events::ExclusionStep::kTried, caller)) return depth;
  return lock_.try_lock(events::Exclusion::kNestLock, caller) ? enter_first(thread) : 0;
}

HEDDLE_INLINE void NestLock::unlock(Thread& thread, CodeAddress caller) {
  Thread::HeldLock* held = holding(thread);
  if (held == nullptr) refuse_unlock();
  if (--held->depth > 0) return tell(events::ExclusionStep::kReleasedOnce, caller);
  if (held != &thread.nest_locks_held.back()) {
    *held = thread.nest_locks_held.back();
    held->lock->position_.store(position_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  }
  thread.nest_locks_held.pop_back();
  lock_.unlock(events::Exclusion::kNestLock, caller);
}

static_assert(sizeof(Lock) == 4 && sizeof(NestLock) == 8);

namespace detail {
[[gnu::visibility("hidden")]] inline constinit Lock::Era critical_era = Lock::Era::kFirst;
}

/// For locks that the child of a fork must find free. Only that child changes it, while it has one thread.
HEDDLE_INLINE Lock::Era critical_era() { return detail::critical_era; }

/// `kind` is a critical section, or an atomic update that the processor cannot do itself.
HEDDLE_INLINE void enter_critical(Thread& thread, Lock& lock, events::Exclusion kind, CodeAddress caller,
                                  std::uint32_t hint = 0) {
  lock.lock(kind, caller, critical_era(), hint);
  if (const std::uint32_t depth = thread.criticals_held++; depth < thread.criticals.size()) [[likely]]
    thread.criticals[depth] = &lock;
}

HEDDLE_INLINE void leave_critical(Thread& thread, Lock& lock, events::Exclusion kind, CodeAddress caller) {
  --thread.criticals_held;
  lock.unlock(kind, caller);
}

/// For the child of a fork, which has none of the other threads that were in critical sections. `survivor` may be null.
void free_criticals_of_others(const Thread* survivor);

}  // namespace heddle::core
