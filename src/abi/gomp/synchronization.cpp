// GCC's calls for barriers, single regions, critical sections, atomics that need a lock, and cancellation.

#include <bit>

#include "base/compiler.hpp"
#include "core/lock.hpp"
#include "core/team/barrier.hpp"
#include "core/team/cancel.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::Thread;
using events::Exclusion;
using events::Wait;

namespace {

constinit core::Apart<core::Lock> unnamed_critical;
constinit core::Apart<core::Lock> atomic_lock;

// GCC has a bit for each construct, in the core's order.
core::Cancellable cancellable_of(unsigned bit) { return static_cast<core::Cancellable>(std::countr_zero(bit)); }

}  // namespace

// GCC makes the same call for a `barrier` directive as at the end of a static loop or a single region.
HEDDLE_EXPORT void GOMP_barrier() { core::pass_barrier(Thread::current(), Wait::kInternalBarrier, HEDDLE_CALLER); }

HEDDLE_EXPORT bool GOMP_barrier_cancel() {
  return !core::pass_barrier(Thread::current(), Wait::kInternalBarrier, HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_cancellation_point(unsigned construct) {
  return core::detect_cancellation(Thread::current(), cancellable_of(construct), HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_cancel(unsigned construct, bool condition) {
  return (condition ? core::cancel : core::detect_cancellation)(Thread::current(), cancellable_of(construct),
                                                                HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_single_start() { return core::begin_single(Thread::current(), HEDDLE_CALLER); }

// Null for the thread that is to run the region, and for the others what it passes to `GOMP_single_copy_end`.
HEDDLE_EXPORT void* GOMP_single_copy_start() {
  Thread& thread = Thread::current();
  return core::begin_single(thread, HEDDLE_CALLER) ? nullptr : core::broadcast(thread, nullptr, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_single_copy_end(void* data) {
  core::end_single(HEDDLE_CALLER);
  core::broadcast(Thread::current(), data, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_critical_start() {
  core::enter_critical(Thread::current(), unnamed_critical, Exclusion::kCritical, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_critical_end() {
  core::leave_critical(Thread::current(), unnamed_critical, Exclusion::kCritical, HEDDLE_CALLER);
}

// The lock is the start of the pointer that GCC reserves for the section's name.
HEDDLE_EXPORT void GOMP_critical_name_start(core::Lock* name) {
  core::enter_critical(Thread::current(), *name, Exclusion::kCritical, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_critical_name_end(core::Lock* name) {
  core::leave_critical(Thread::current(), *name, Exclusion::kCritical, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_atomic_start() {
  core::enter_critical(Thread::current(), atomic_lock, Exclusion::kAtomic, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_atomic_end() {
  core::leave_critical(Thread::current(), atomic_lock, Exclusion::kAtomic, HEDDLE_CALLER);
}
