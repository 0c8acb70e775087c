#include "core/lock.hpp"

#include "os/report.hpp"

namespace heddle::core {

using events::Exclusion;
using events::ExclusionStep;

void Lock::lock_and_tell(Exclusion kind, CodeAddress caller, Era era, std::uint32_t hint) {
  tell(ExclusionStep::kRequested, kind, caller, hint);
  mutex_.lock(era);
  tell(ExclusionStep::kAcquired, kind, caller);
}

bool Lock::try_lock_and_tell(Exclusion kind, CodeAddress caller) {
  tell(ExclusionStep::kTried, kind, caller);
  if (!mutex_.try_lock()) return false;
  tell(ExclusionStep::kAcquired, kind, caller);
  return true;
}

void Lock::unlock_and_tell(Exclusion kind, CodeAddress caller) {
  mutex_.unlock();
  tell(ExclusionStep::kReleased, kind, caller);
}

void NestLock::refuse_unlock() const {
  os::fatal("omp_unset_nest_lock: this thread does not hold the lock at %p", static_cast<const void*>(this));
}

void free_criticals_of_others(const Thread* survivor) {
  const std::uint32_t held = survivor != nullptr ? survivor->criticals_held : 0;
  // With more than it can name, a new era would free some of its own.
  if (held != 0 && held > survivor->criticals.size()) return;
  detail::critical_era = sync::Mutex::after(detail::critical_era);
  for (std::uint32_t index = 0; index < held; ++index) survivor->criticals[index]->hold_on_into(detail::critical_era);
}

}  // namespace heddle::core
