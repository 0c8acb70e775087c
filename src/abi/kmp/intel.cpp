// Calls that Clang and Flang do not make, but Intel's and Microsoft's compilers and the libraries built with them do.

#include <cstdint>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "core/lock.hpp"
#include "core/team/barrier.hpp"
#include "core/team/cancel.hpp"
#include "core/thread.hpp"
#include "core/thread_pool.hpp"

using namespace heddle;
using core::Lock;
using core::NestLock;
using core::Thread;
using events::Wait;
using kmpc::Location;
using kmpc::ThreadId;

HEDDLE_EXPORT void __kmpc_begin(const Location*, std::int32_t /*flags*/) { Thread::current(); }

// The runtime lasts as long as the process, as libomp does by default.
HEDDLE_EXPORT void __kmpc_end(const Location*) {}

// No region is excluded from forking.
HEDDLE_EXPORT std::int32_t __kmpc_ok_to_fork(const Location*) { return 1; }

HEDDLE_EXPORT void __kmpc_pop_num_threads(const Location*, ThreadId) {
  Thread::current().announced.parallel.num_threads = 0;
}

// The others wait until the primary calls `__kmpc_end_barrier_master`.
HEDDLE_EXPORT std::int32_t __kmpc_barrier_master(const Location*, ThreadId) {
  Thread& thread = Thread::current();
  core::pass_barrier(thread, Wait::kInternalBarrier, HEDDLE_CALLER);
  if (thread.member->index == 0) return 1;
  core::pass_barrier(thread, Wait::kInternalBarrier, HEDDLE_CALLER);
  return 0;
}

HEDDLE_EXPORT void __kmpc_end_barrier_master(const Location*, ThreadId) {
  core::pass_barrier(Thread::current(), Wait::kInternalBarrier, HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int32_t __kmpc_barrier_master_nowait(const Location*, ThreadId) {
  Thread& thread = Thread::current();
  core::pass_barrier(thread, Wait::kInternalBarrier, HEDDLE_CALLER);
  return thread.member->index == 0;
}

HEDDLE_EXPORT int kmp_get_num_known_threads() { return static_cast<int>(core::living_threads()); }

// `kind` counts from one, in the core's order.
HEDDLE_EXPORT int kmp_get_cancellation_status(int kind) {
  const bool known = kind >= 1 && kind <= 4;
  return known && core::is_cancelled(Thread::current(), static_cast<core::Cancellable>(kind - 1));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define WITH_LOCATION(Result, name, Type) \
  extern "C" Result omp_##name(Type*);    \
  HEDDLE_EXPORT Result __kmpc_##name(const Location*, ThreadId, Type* lock) { return omp_##name(lock); }
// NOLINTEND(bugprone-macro-parentheses)

WITH_LOCATION(void, init_lock, Lock)
WITH_LOCATION(void, destroy_lock, Lock)
WITH_LOCATION(void, set_lock, Lock)
WITH_LOCATION(void, unset_lock, Lock)
WITH_LOCATION(int, test_lock, Lock)
WITH_LOCATION(void, init_nest_lock, NestLock)
WITH_LOCATION(void, destroy_nest_lock, NestLock)
WITH_LOCATION(void, set_nest_lock, NestLock)
WITH_LOCATION(void, unset_nest_lock, NestLock)
WITH_LOCATION(int, test_nest_lock, NestLock)
