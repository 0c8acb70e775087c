// Clang's and Flang's calls for barriers, single and masked regions, critical sections, reductions and cancellation.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "core/lock.hpp"
#include "core/reduce/reduction.hpp"
#include "core/team/barrier.hpp"
#include "core/team/cancel.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::ReductionDuty;
using core::Thread;
using events::Wait;
using kmpc::Location;
using kmpc::ThreadId;

namespace {

using Combine = void (*)(void* into, void* from);

HEDDLE_INLINE bool pass_barrier(const Location* location, CodeAddress caller) {
  const Wait kind = events::attached() && !has_flag(location, Location::kImplicitBarrier) ? Wait::kExplicitBarrier
                                                                                          : Wait::kWorkshareBarrier;
  return core::pass_barrier(Thread::current(), kind, caller);
}

// Clang numbers the duties as the core does.
HEDDLE_INLINE ReductionDuty begin_reduction(Thread& thread, const Location* location, void* values, Combine combine,
                                            CodeAddress caller) {
  return core::begin_reduction(thread, {values, combine, has_flag(location, Location::kCanReduceAtomically)}, caller);
}

// `kmp_cancel_kind_t` counts from one.
core::Cancellable cancellable_of(std::int32_t kind) { return static_cast<core::Cancellable>(kind - 1); }

}  // namespace

HEDDLE_EXPORT void __kmpc_barrier(const Location* location, ThreadId) { pass_barrier(location, HEDDLE_CALLER); }

HEDDLE_EXPORT std::int32_t __kmpc_cancel_barrier(const Location* location, ThreadId) {
  return !pass_barrier(location, HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int32_t __kmpc_cancel(const Location*, ThreadId, std::int32_t kind) {
  return core::cancel(Thread::current(), cancellable_of(kind), HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int32_t __kmpc_cancellationpoint(const Location*, ThreadId, std::int32_t kind) {
  return core::detect_cancellation(Thread::current(), cancellable_of(kind), HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_flush(const Location*) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  events::emit(&events::Listener::flush, HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int32_t __kmpc_master(const Location*, ThreadId) {
  return core::begin_masked(Thread::current(), 0, HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int32_t __kmpc_masked(const Location*, ThreadId, std::int32_t filter) {
  return core::begin_masked(Thread::current(), filter, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_end_masked(const Location*, ThreadId) { core::end_masked(HEDDLE_CALLER); }

HEDDLE_EXPORT std::int32_t __kmpc_single(const Location*, ThreadId) {
  return core::begin_single(Thread::current(), HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_end_single(const Location*, ThreadId) { core::end_single(HEDDLE_CALLER); }

HEDDLE_EXPORT void __kmpc_scope(const Location*, ThreadId, void*) {
  events::emit(&events::Listener::work, events::Edge::kBegin, events::Work::kScope, 1, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_end_scope(const Location*, ThreadId, void*) {
  events::emit(&events::Listener::work, events::Edge::kEnd, events::Work::kScope, 1, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_copyprivate(const Location*, ThreadId, std::size_t, void* own, Combine copy,
                                      std::int32_t is_source) {
  Thread& thread = Thread::current();
  void* source = core::broadcast(thread, is_source != 0 ? own : nullptr, HEDDLE_CALLER);
  if (is_source == 0 && source != nullptr) copy(own, source);
  core::pass_barrier(thread, Wait::kWorkshareBarrier, HEDDLE_CALLER);
}

HEDDLE_EXPORT void* __kmpc_copyprivate_light(const Location*, ThreadId, void* data) {
  return core::broadcast(Thread::current(), data, HEDDLE_CALLER);
}

// The lock is the start of the 32 bytes that Clang reserves for the section's name.
HEDDLE_EXPORT void __kmpc_critical(const Location*, ThreadId, core::Lock* name) {
  core::enter_critical(Thread::current(), *name, events::Exclusion::kCritical, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_critical_with_hint(const Location*, ThreadId, core::Lock* name, std::uint32_t hint) {
  core::enter_critical(Thread::current(), *name, events::Exclusion::kCritical, HEDDLE_CALLER, hint);
}

HEDDLE_EXPORT void __kmpc_end_critical(const Location*, ThreadId, core::Lock* name) {
  core::leave_critical(Thread::current(), *name, events::Exclusion::kCritical, HEDDLE_CALLER);
}

HEDDLE_EXPORT std::int32_t __kmpc_reduce_nowait(const Location* location, ThreadId, std::int32_t, std::size_t,
                                                void* values, Combine combine, void*) {
  return std::to_underlying(begin_reduction(Thread::current(), location, values, combine, HEDDLE_CALLER));
}

HEDDLE_EXPORT void __kmpc_end_reduce_nowait(const Location*, ThreadId, void*) {
  core::end_reduction(Thread::current(), HEDDLE_CALLER);
}

// A thread with a duty passes the barrier in `__kmpc_end_reduce`.
HEDDLE_EXPORT std::int32_t __kmpc_reduce(const Location* location, ThreadId, std::int32_t, std::size_t, void* values,
                                         Combine combine, void*) {
  Thread& thread = Thread::current();
  const ReductionDuty duty = begin_reduction(thread, location, values, combine, HEDDLE_CALLER);
  if (duty == ReductionDuty::kNothing) core::pass_barrier(thread, Wait::kInternalBarrier, HEDDLE_CALLER);
  return std::to_underlying(duty);
}

HEDDLE_EXPORT void __kmpc_end_reduce(const Location*, ThreadId, void*) {
  Thread& thread = Thread::current();
  core::end_reduction(thread, HEDDLE_CALLER);
  core::pass_barrier(thread, Wait::kInternalBarrier, HEDDLE_CALLER);
}
