// The lock routines. One kind of lock suits every hint, so the forms that take one are the same functions.

#include "core/lock.hpp"

#include <memory>

#include "base/compiler.hpp"

using namespace heddle;
using core::Lock;
using core::NestLock;
using core::Thread;
using events::Exclusion;
using events::ExclusionStep;

HEDDLE_EXPORT void omp_init_lock(Lock* lock) {
  std::construct_at(lock)->tell(ExclusionStep::kCreated, Exclusion::kLock, HEDDLE_CALLER);
}
HEDDLE_EXPORT void omp_destroy_lock(Lock* lock) {
  lock->tell(ExclusionStep::kDestroyed, Exclusion::kLock, HEDDLE_CALLER);
}
HEDDLE_EXPORT void omp_set_lock(Lock* lock) { lock->lock(Exclusion::kLock, HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_unset_lock(Lock* lock) { lock->unlock(Exclusion::kLock, HEDDLE_CALLER); }
HEDDLE_EXPORT int omp_test_lock(Lock* lock) { return lock->try_lock(Exclusion::kLock, HEDDLE_CALLER); }

HEDDLE_EXPORT void omp_init_nest_lock(NestLock* lock) {
  std::construct_at(lock)->tell(ExclusionStep::kCreated, HEDDLE_CALLER);
}
HEDDLE_EXPORT void omp_destroy_nest_lock(NestLock* lock) { lock->tell(ExclusionStep::kDestroyed, HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_set_nest_lock(NestLock* lock) { lock->lock(Thread::current(), HEDDLE_CALLER); }
HEDDLE_EXPORT void omp_unset_nest_lock(NestLock* lock) { lock->unlock(Thread::current(), HEDDLE_CALLER); }
HEDDLE_EXPORT int omp_test_nest_lock(NestLock* lock) {
  return static_cast<int>(lock->try_lock(Thread::current(), HEDDLE_CALLER));
}
