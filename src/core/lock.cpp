#include "core/lock.hpp"

#include "os/report.hpp"

namespace heddle::core {

using events::Exclusion;
using events::ExclusionStep;

Thread::HeldLock* NestLock::holding(Thread& thread) const {
  const std::uint32_t position = position_.load(std::memory_order_relaxed);
  auto& held = thread.nest_locks_held;
  return position < held.size() && held[position].lock == this ? &held[position] : nullptr;
}

std::uint32_t NestLock::enter_again(Thread& thread, ExclusionStep request, CodeAddress caller) {
  Thread::HeldLock* held = holding(thread);
  if (held == nullptr || held->task != thread.task) return 0;
  tell(request, caller);
  tell(ExclusionStep::kAcquiredAgain, caller);
  return ++held->depth;
}

std::uint32_t NestLock::enter_first(Thread& thread) {
  position_.store(static_cast<std::uint32_t>(thread.nest_locks_held.size()), std::memory_order_relaxed);
  return thread.nest_locks_held.emplace_back(Thread::HeldLock{this, thread.task, 1}).depth;
}

void NestLock::lock(Thread& thread, CodeAddress caller) {
  if (enter_again(thread, ExclusionStep::kRequested, caller) != 0) return;
  lock_.lock(Exclusion::kNestLock, caller);
  enter_first(thread);
}

std::uint32_t NestLock::try_lock(Thread& thread, CodeAddress caller) {
  if (const std::uint32_t depth = enter_again(thread, ExclusionStep::kTried, caller)) return depth;
  return lock_.try_lock(Exclusion::kNestLock, caller) ? enter_first(thread) : 0;
}

void NestLock::unlock(Thread& thread, CodeAddress caller) {
  Thread::HeldLock* held = holding(thread);
  if (held == nullptr)
    os::fatal("omp_unset_nest_lock: this thread does not hold the lock at %p", static_cast<void*>(this));
  if (--held->depth > 0) return tell(ExclusionStep::kReleasedOnce, caller);
  *held = thread.nest_locks_held.back();
  held->lock->position_.store(position_.load(std::memory_order_relaxed), std::memory_order_relaxed);
  thread.nest_locks_held.pop_back();
  lock_.unlock(Exclusion::kNestLock, caller);
}

void free_criticals_of_others(const Thread* survivor) {
  const std::uint32_t held = survivor != nullptr ? survivor->criticals_held : 0;
  if (held != 0 && held > survivor->criticals.size()) return;
  detail::critical_era = sync::Mutex::after(detail::critical_era);
  for (std::uint32_t index = 0; index < held; ++index) survivor->criticals[index]->hold_on_into(detail::critical_era);
}

}  // namespace heddle::core
