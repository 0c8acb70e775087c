// Barriers, the constructs that one thread runs, and locks.
#include "barrier.hpp"
#include "debug.hpp"

namespace heddle::gpu {
namespace {

/// Excludes all threads of the device. It fits `omp_lock_t` and a critical's name, and zero is free.
struct Lock {
  uint32_t owner;

  static uint32_t self() { return hardware::block() % (1U << 21) * kMaxTeamSize + hardware::thread() + 1; }
  bool held_by_caller() const { return hardware::load(owner) == self(); }

  bool try_acquire() {
    if (hardware::load(owner) != 0 || !hardware::replace(owner, 0U, self())) return false;
    hardware::fence<hardware::kDevice>();  // Pairs with `publish` in `release`.
    trace(TraceCategory::kSync, "takes the lock at {x}", this);
    return true;
  }

  void acquire() {
    HEDDLE_ASSERT(!held_by_caller(), "deadlock: the thread already holds the lock at {x}", this);
    while (!try_acquire()) hardware::pause();
  }

  void release() {
    HEDDLE_ASSERT(held_by_caller(), "the thread does not hold the lock at {x} that it unsets", this);
    trace(TraceCategory::kSync, "releases the lock at {x}", this);
    hardware::publish<hardware::kDevice>(owner, 0U);
  }

  void destroy() const { HEDDLE_ASSERT(owner == 0, "the lock at {x} is destroyed while it is held", this); }
};

struct NestLock {
  Lock lock;
  int32_t depth;
};

void barrier() {
  HEDDLE_ASSERT(!context().in_explicit_task, "a barrier is inside an explicit task");
  trace(TraceCategory::kSync, "arrives at a barrier of {u} threads", context().team_size());
  wait_for_team();
}

}  // namespace

HEDDLE_ENTRY void __kmpc_barrier(Location*, int32_t) {
  trace_call();
  barrier();
}

// Cancellation is never switched on in a kernel.
HEDDLE_ENTRY int32_t __kmpc_cancel(Location*, int32_t, int32_t) { return 0; }
HEDDLE_ENTRY int32_t __kmpc_cancellationpoint(Location*, int32_t, int32_t) { return 0; }

HEDDLE_ENTRY int32_t __kmpc_cancel_barrier(Location*, int32_t) {
  trace_call();
  barrier();
  return 0;
}

HEDDLE_ENTRY void __kmpc_flush(Location*) {
  trace_call();
  hardware::fence<hardware::kDevice>();
}

HEDDLE_ENTRY int32_t __kmpc_masked(Location*, int32_t, int32_t filter) {
  trace_call();
  return context().thread_number() == static_cast<uint32_t>(filter);
}
HEDDLE_ENTRY void __kmpc_end_masked(Location*, int32_t) { trace_call(); }

HEDDLE_ENTRY int32_t __kmpc_master(Location*, int32_t) {
  trace_call();
  return context().thread_number() == 0;
}
HEDDLE_ENTRY void __kmpc_end_master(Location*, int32_t) { trace_call(); }

HEDDLE_ENTRY int32_t __kmpc_single(Location*, int32_t) {
  trace_call();
  return context().thread_number() == 0;
}
HEDDLE_ENTRY void __kmpc_end_single(Location*, int32_t) { trace_call(); }

HEDDLE_ENTRY void __kmpc_critical(Location*, int32_t, Lock* name) {
  trace_call();
  name->acquire();
}

HEDDLE_ENTRY void __kmpc_critical_with_hint(Location*, int32_t, Lock* name, uint32_t) {
  trace_call();
  name->acquire();
}

HEDDLE_ENTRY void __kmpc_end_critical(Location*, int32_t, Lock* name) {
  trace_call();
  name->release();
}

// With these two Clang lets the lanes of a warp into a critical section one by one.
HEDDLE_ENTRY uint64_t __kmpc_warp_active_thread_mask() { return hardware::active_lanes(); }
HEDDLE_ENTRY void __kmpc_syncwarp(uint64_t lanes) { hardware::wait_for_lanes(static_cast<uint32_t>(lanes)); }

HEDDLE_ENTRY void omp_init_lock(Lock* lock) { *lock = {}; }
HEDDLE_ENTRY void omp_init_lock_with_hint(Lock* lock, int) { *lock = {}; }
HEDDLE_ENTRY void omp_destroy_lock(Lock* lock) { lock->destroy(); }
HEDDLE_ENTRY void omp_set_lock(Lock* lock) { lock->acquire(); }
HEDDLE_ENTRY void omp_unset_lock(Lock* lock) { lock->release(); }
HEDDLE_ENTRY int omp_test_lock(Lock* lock) { return lock->try_acquire(); }

HEDDLE_ENTRY void omp_init_nest_lock(NestLock* nest) { *nest = {}; }
HEDDLE_ENTRY void omp_init_nest_lock_with_hint(NestLock* nest, int) { *nest = {}; }
HEDDLE_ENTRY void omp_destroy_nest_lock(NestLock* nest) { nest->lock.destroy(); }

HEDDLE_ENTRY void omp_set_nest_lock(NestLock* nest) {
  if (!nest->lock.held_by_caller()) nest->lock.acquire();
  ++nest->depth;
}

HEDDLE_ENTRY void omp_unset_nest_lock(NestLock* nest) {
  if (--nest->depth <= 0) nest->lock.release();
}

HEDDLE_ENTRY int omp_test_nest_lock(NestLock* nest) {
  return nest->lock.held_by_caller() || nest->lock.try_acquire() ? ++nest->depth : 0;
}

}  // namespace heddle::gpu
