// Barriers, the constructs that one thread runs, and locks.
#include "barrier.hpp"
#include "lock.hpp"
#include "task_book.hpp"

namespace heddle::gpu {
namespace {

void barrier() {
  HEDDLE_ASSERT(!context().in_explicit_task, "a barrier is inside an explicit task");
  trace(TraceCategory::kSync, "arrives at a barrier of {u} threads", context().team_size());
  wait_for_tasks(Awaited::kAll);
  wait_for_team();
}

/// The addresses of the variables that `copyprivate` hands to the team.
struct Broadcast {
  static constexpr size_t kMaxVariables = 64;
  static constexpr size_t kAlignment = 64;

  void** variables;
};

}  // namespace

HEDDLE_ENTRY void __kmpc_barrier(Location*, int32_t) {
  trace_call();
  barrier();
}

HEDDLE_ENTRY int32_t __kmpc_cancel_barrier(Location*, int32_t) {
  trace_call();
  barrier();
  return region_is_cancelled();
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

/// No thread can read another's stack, so variables there pass through a copy. The compiler does not give their sizes,
/// but the optimiser finds them once this is inlined.
HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_copyprivate(Location*, int32_t, size_t list_bytes, void** variables,
                                                            void (*assign)(void** to, void** from), int32_t is_source) {
  const size_t count = list_bytes / sizeof(void*);
  size_t sizes[Broadcast::kMaxVariables];
  for (size_t i = 0; i < min(count, Broadcast::kMaxVariables); ++i) {
    sizes[i] = __builtin_dynamic_object_size(variables[i], 0);
  }
  trace_call();
  if (context().team_size() == 1) return barrier();
  if (count > Broadcast::kMaxVariables)
    fail("copyprivate has {u} variables; the limit is {u}", count, Broadcast::kMaxVariables);

  void**& offered = hardware::shared<Broadcast>().variables;
  if (is_source == 0) {
    barrier();
    if (!region_is_cancelled()) assign(variables, offered);
    return barrier();
  }
  wait_for_tasks(Awaited::kAll);
  size_t bytes = list_bytes;
  for (size_t i = 0; i < count; ++i) {
    if (!hardware::is_private(variables[i])) continue;
    if (sizes[i] == SIZE_MAX) fail("the size of copyprivate's variable {u} is unknown; build with -O2", i + 1);
    bytes += sizes[i] + Broadcast::kAlignment;
  }
  offered = static_cast<void**>(push(bytes, Purpose::kSharedVariable));
  auto* next = reinterpret_cast<char*>(offered + count);
  for (size_t i = 0; i < count; ++i) {
    offered[i] = variables[i];
    if (!hardware::is_private(variables[i])) continue;
    next = __builtin_align_up(next, Broadcast::kAlignment);
    offered[i] = __builtin_memcpy(next, variables[i], sizes[i]);
    next += sizes[i];
  }
  barrier();
  barrier();
  pop(static_cast<void*>(offered), bytes, Purpose::kSharedVariable);
}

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

HEDDLE_ENTRY void omp_init_nest_lock(Lock* lock) { *lock = {}; }
HEDDLE_ENTRY void omp_init_nest_lock_with_hint(Lock* lock, int) { *lock = {}; }
HEDDLE_ENTRY void omp_destroy_nest_lock(Lock* lock) { lock->destroy(); }

HEDDLE_ENTRY void omp_set_nest_lock(Lock* lock) {
  if (!lock->held_by_caller()) lock->acquire();
  lock->deepen(1);
}

HEDDLE_ENTRY void omp_unset_nest_lock(Lock* lock) {
  if (lock->deepen(-1) <= 0) lock->release();
}

HEDDLE_ENTRY int omp_test_nest_lock(Lock* lock) {
  return lock->held_by_caller() || lock->try_acquire() ? lock->deepen(1) : 0;
}

}  // namespace heddle::gpu
