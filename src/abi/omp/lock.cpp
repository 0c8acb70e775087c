// The lock routines. One kind of lock suits every hint, so only tools hear of those.

#include "core/lock.hpp"

#include <memory>

#include "base/compiler.hpp"

using namespace heddle;
using core::Lock;
using core::NestLock;
using core::Thread;
using events::Exclusion;
using events::ExclusionStep;

namespace {

// This may be the program's first use of OpenMP, and a tool must have started by then.
template <typename T>
T& create(T* lock) {
  Thread::current();
  return *std::construct_at(lock);
}

}  // namespace

HEDDLE_EXPORT void omp_init_lock(Lock* lock) {
  create(lock).tell(ExclusionStep::kCreated, Exclusion::kLock, HEDDLE_CALLER);
}
HEDDLE_EXPORT void omp_init_lock_with_hint(Lock* lock, unsigned hint) {
  create(lock).tell(ExclusionStep::kCreated, Exclusion::kLock, HEDDLE_CALLER, hint);
}
HEDDLE_EXPORT void omp_destroy_lock(Lock* lock) {
  lock->tell(ExclusionStep::kDestroyed, Exclusion::kLock, HEDDLE_CALLER);
}
HEDDLE_EXPORT void omp_set_lock(Lock* lock) { lock->lock(Exclusion::kLock, HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_unset_lock(Lock* lock) { lock->unlock(Exclusion::kLock, HEDDLE_CALLER); }
HEDDLE_EXPORT int omp_test_lock(Lock* lock) { return lock->try_lock(Exclusion::kLock, HEDDLE_CALLER); }

HEDDLE_EXPORT void omp_init_nest_lock(NestLock* lock) { create(lock).tell(ExclusionStep::kCreated, HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_init_nest_lock_with_hint(NestLock* lock, unsigned hint) {
  create(lock).tell(ExclusionStep::kCreated, HEDDLE_CALLER, hint);
}
HEDDLE_EXPORT void omp_destroy_nest_lock(NestLock* lock) { lock->tell(ExclusionStep::kDestroyed, HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_set_nest_lock(NestLock* lock) { lock->lock(Thread::current(), HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_unset_nest_lock(NestLock* lock) { lock->unlock(Thread::current(), HEDDLE_CALLER); }
HEDDLE_EXPORT int omp_test_nest_lock(NestLock* lock) {
  return static_cast<int>(lock->try_lock(Thread::current(), HEDDLE_CALLER));
}
