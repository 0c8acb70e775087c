// Clang's and Flang's calls for worksharing loops, sections and `distribute`. Their upper bounds are inclusive.

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "core/loop/static_share.hpp"
#include "core/thread.hpp"

using namespace heddle;
using config::ScheduleKind;
using core::Iterations;
using core::Thread;
using events::Edge;
using kmpc::Location;
using kmpc::ThreadId;

namespace {

/// `sched_type`.
enum ScheduleCode : std::int32_t {
  kStaticChunked = 33,
  kStatic = 34,
  kDynamic = 35,
  kGuided = 36,
  kRuntime = 37,
  kAuto = 38,
  kStaticGreedy = 40,
  kStaticBalanced = 41,
  kStaticStealing = 44,
  kStaticChunkedSimd = 45,
  kRuntimeSimd = 47,
  kDistributeChunked = 91,
  kDistribute = 92,
  // Added to the codes up to `kAuto`.
  kOrdered = 32,
  kNoMerge = 128,
  kMonotonic = 1 << 29,
  kNonmonotonic = 1 << 30,
};

constexpr std::int32_t without_modifiers(std::int32_t code) { return code & ~(kNoMerge | kMonotonic | kNonmonotonic); }

// For `schedule(simd: runtime)`, where the chunk argument is the width of a vector.
core::Schedule in_whole_vectors(core::Schedule schedule, std::uint64_t width, std::uint64_t even_share) {
  if (schedule.kind == ScheduleKind::kAuto) schedule.kind = ScheduleKind::kGuided;
  const bool is_block = schedule.kind == ScheduleKind::kStatic && schedule.chunk == 0;
  schedule.chunk =
      width * std::max<std::uint64_t>(is_block ? divide_rounding_up(even_share, width) : schedule.chunk, 1);
  return schedule;
}

core::Schedule schedule_of(const Thread& thread, std::int32_t code, std::int64_t chunk, std::uint64_t count) {
  std::int32_t kind = without_modifiers(code);
  const bool ordered = kind >= kStaticChunked + kOrdered;
  if (ordered) kind -= kOrdered;
  const bool monotonic = (code & kNonmonotonic) == 0;
  const auto size = static_cast<std::uint64_t>(std::max<std::int64_t>(chunk, 1));
  switch (kind) {
    case kStaticChunked:
    case kStaticChunkedSimd: return {ScheduleKind::kStatic, true, ordered, size};
    case kStatic:
    case kStaticGreedy:
    case kStaticBalanced: return {ScheduleKind::kStatic, true, ordered};
    case kDynamic: return {ScheduleKind::kDynamic, monotonic, ordered, size};
    case kStaticStealing: return {ScheduleKind::kDynamic, false, ordered, size};
    case kRuntime: return core::Schedule::at_run_time(thread.controls().schedule, monotonic, ordered);
    case kRuntimeSimd:
      return in_whole_vectors(core::Schedule::at_run_time(thread.controls().schedule, monotonic, ordered), size,
                              divide_rounding_up(count, thread.member->team_size()));
    case kAuto: return {ScheduleKind::kAuto, true, ordered};
    default: return {ScheduleKind::kGuided, true, ordered, size};
  }
}

events::Work static_work_of(const Location* location) {
  if (has_flag(location, Location::kSections)) return events::Work::kSections;
  return has_flag(location, Location::kDistribute) ? events::Work::kDistribute : events::Work::kStaticLoop;
}

// Flang passes a loop with no iterations as one from zero to minus one, even where the type is unsigned.
template <typename T>
HEDDLE_INLINE Iterations iterations_of(T lower, T upper, std::make_signed_t<T> step) {
  Iterations iterations = Iterations::closed(lower, upper, step);
  iterations.count = static_cast<std::make_unsigned_t<T>>(iterations.count);
  return iterations;
}

/// Where the program keeps a static loop's bounds.
template <typename T>
struct StaticBounds {
  std::int32_t* is_last;
  T* lower;
  T* upper;
  std::make_signed_t<T>* stride;

  // An empty share comes out as the iteration after the loop and the loop's last.
  HEDDLE_INLINE void store(const Iterations& iterations, const core::StaticShare& share) const {
    if (is_last != nullptr) *is_last = share.has_last;
    // Flang divides by the stride, also where it has nothing to do.
    *stride = static_cast<std::make_signed_t<T>>(std::max<std::uint64_t>(share.stride, 1) * iterations.step);
    if (iterations.count == 0) return;
    *lower = iterations.value<T>(share.first.begin);
    *upper = iterations.value<T>(share.first.end - 1);
  }
};

HEDDLE_INLINE core::StaticShare share_of_team(const Thread& thread, const Iterations& iterations, std::uint64_t chunk) {
  const core::ContentionGroup& group = *thread.region().group;
  return core::static_share(iterations.count, chunk, group.team_number, group.team_count);
}

HEDDLE_INLINE core::StaticShare share_of_thread(const Thread& thread, const Iterations& iterations,
                                                std::uint64_t chunk) {
  return core::static_share(iterations.count, chunk, thread.member->index, thread.member->team_size());
}

HEDDLE_INLINE std::uint64_t static_chunk(std::int32_t kind, std::int64_t chunk) {
  const bool is_chunked = kind == kStaticChunked || kind == kStaticChunkedSimd || kind == kDistributeChunked;
  return is_chunked ? static_cast<std::uint64_t>(std::max<std::int64_t>(chunk, 1)) : 0;
}

template <typename T>
HEDDLE_INLINE void begin_static(const Location* location, std::int32_t code, StaticBounds<T> bounds,
                                std::make_signed_t<T> step, std::int64_t chunk, CodeAddress caller) {
  const Thread& thread = Thread::current();
  const auto iterations = iterations_of(*bounds.lower, *bounds.upper, step);
  const std::int32_t kind = without_modifiers(code);
  const std::uint64_t size = static_chunk(kind, chunk);
  const core::StaticShare share =
      kind >= kDistributeChunked ? share_of_team(thread, iterations, size) : share_of_thread(thread, iterations, size);
  bounds.store(iterations, share);
  if (events::attached()) core::announce_static_share(static_work_of(location), iterations.count, share, caller);
}

// `distribute parallel for` in one call: the team's block of the loop, and then the thread's share of that.
template <typename T>
void begin_distributed_static(std::int32_t code, StaticBounds<T> bounds, T* team_upper, std::make_signed_t<T> step,
                              std::int64_t chunk, CodeAddress caller) {
  const Thread& thread = Thread::current();
  const auto all = iterations_of(*bounds.lower, *bounds.upper, step);
  const core::StaticShare block = share_of_team(thread, all, 0);
  bounds.store(all, block);
  *team_upper = *bounds.upper;
  const Iterations iterations = all.part(block.first);
  core::StaticShare share = share_of_thread(thread, iterations, static_chunk(without_modifiers(code), chunk));
  share.has_last &= block.has_last;
  bounds.store(iterations, share);
  if (events::attached()) core::announce_static_share(events::Work::kDistribute, all.count, share, caller);
}

HEDDLE_INLINE void begin_dispatch(std::int32_t code, const Iterations& iterations, std::int64_t chunk,
                                  CodeAddress caller) {
  Thread& thread = Thread::current();
  thread.member->loop.begin(*thread.member, iterations, schedule_of(thread, code, chunk, iterations.count), caller);
}

template <typename T>
HEDDLE_INLINE std::int32_t next_dispatch(std::int32_t* is_last, T* lower, T* upper, std::make_signed_t<T>* step,
                                         CodeAddress caller) {
  core::Member& member = *Thread::current().member;
  Chunk chunk;
  if (!member.loop.next(member, chunk, caller)) return 0;
  const Iterations iterations = member.loop.iterations();
  *lower = iterations.value<T>(chunk.begin);
  *upper = iterations.value<T>(chunk.end - 1);
  if (is_last != nullptr) *is_last = chunk.end == iterations.count;
  if (step != nullptr) *step = static_cast<std::make_signed_t<T>>(iterations.step);
  return 1;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HEDDLE_LOOP_CALLS(suffix, T, Signed)                                                                           \
  HEDDLE_EXPORT void __kmpc_for_static_init_##suffix(const Location* location, ThreadId, std::int32_t schedule,        \
                                                     std::int32_t* is_last, T* lower, T* upper, Signed* stride,        \
                                                     Signed step, Signed chunk) {                                      \
    begin_static<T>(location, schedule, {is_last, lower, upper, stride}, step, chunk, HEDDLE_CALLER);                  \
  }                                                                                                                    \
  HEDDLE_EXPORT void __kmpc_dist_for_static_init_##suffix(const Location*, ThreadId, std::int32_t schedule,            \
                                                          std::int32_t* is_last, T* lower, T* upper, T* team_upper,    \
                                                          Signed* stride, Signed step, Signed chunk) {                 \
    begin_distributed_static<T>(schedule, {is_last, lower, upper, stride}, team_upper, step, chunk, HEDDLE_CALLER);    \
  }                                                                                                                    \
  HEDDLE_EXPORT void __kmpc_team_static_init_##suffix(const Location*, ThreadId, std::int32_t* is_last, T* lower,      \
                                                      T* upper, Signed* stride, Signed step, Signed chunk) {           \
    const auto iterations = iterations_of(*lower, *upper, step);                                                       \
    StaticBounds<T>{is_last, lower, upper, stride}.store(                                                              \
        iterations, share_of_team(Thread::current(), iterations, static_chunk(kDistributeChunked, chunk)));            \
  }                                                                                                                    \
  HEDDLE_EXPORT void __kmpc_dispatch_init_##suffix(const Location*, ThreadId, std::int32_t schedule, T lower, T upper, \
                                                   Signed step, Signed chunk) {                                        \
    begin_dispatch(schedule, iterations_of(lower, upper, step), chunk, HEDDLE_CALLER);                                 \
  }                                                                                                                    \
  HEDDLE_EXPORT void __kmpc_dist_dispatch_init_##suffix(const Location*, ThreadId, std::int32_t schedule,              \
                                                        std::int32_t* is_last, T lower, T upper, Signed step,          \
                                                        Signed chunk) {                                                \
    const auto all = iterations_of(lower, upper, step);                                                                \
    const core::StaticShare block = share_of_team(Thread::current(), all, 0);                                          \
    if (is_last != nullptr) *is_last = block.has_last;                                                                 \
    begin_dispatch(schedule, all.part(block.first), chunk, HEDDLE_CALLER);                                             \
  }                                                                                                                    \
  HEDDLE_EXPORT std::int32_t __kmpc_dispatch_next_##suffix(const Location*, ThreadId, std::int32_t* is_last, T* lower, \
                                                           T* upper, Signed* step) {                                   \
    return next_dispatch(is_last, lower, upper, step, HEDDLE_CALLER);                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_LOOP_CALLS(4, std::int32_t, std::int32_t)
HEDDLE_LOOP_CALLS(4u, std::uint32_t, std::int32_t)
HEDDLE_LOOP_CALLS(8, std::int64_t, std::int64_t)
HEDDLE_LOOP_CALLS(8u, std::uint64_t, std::int64_t)

HEDDLE_EXPORT void __kmpc_for_static_fini(const Location* location, ThreadId) {
  if (events::attached()) events::emit(&events::Listener::work, Edge::kEnd, static_work_of(location), 0, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_dispatch_deinit(const Location*, ThreadId) {
  Thread::current().member->loop.end(HEDDLE_CALLER);
}

// Called after each iteration of an ordered loop, whether or not it had an ordered region.
HEDDLE_EXPORT void __kmpc_dispatch_fini_4(const Location*, ThreadId) {
  core::Member& member = *Thread::current().member;
  member.loop.end_ordered_iteration(member);
}

HEDDLE_EXPORT void __kmpc_ordered(const Location*, ThreadId) {
  core::Member& member = *Thread::current().member;
  member.loop.begin_ordered(member, member.team, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_end_ordered(const Location*, ThreadId) {
  core::Member& member = *Thread::current().member;
  member.loop.end_ordered(member, member.team, HEDDLE_CALLER);
}

/// `kmp_dim`.
struct DoacrossLoop {
  std::int64_t lower;
  std::int64_t upper;
  std::int64_t step;
};

HEDDLE_EXPORT void __kmpc_doacross_init(const Location*, ThreadId, std::int32_t depth, const DoacrossLoop* loops) {
  std::vector<Iterations> nest;
  for (const DoacrossLoop& loop : std::span(loops, depth))
    nest.push_back(Iterations::closed(loop.lower, loop.upper, loop.step));
  core::Member& member = *Thread::current().member;
  member.doacross.begin(member, std::move(nest));
}

HEDDLE_EXPORT void __kmpc_doacross_post(const Location*, ThreadId, const std::int64_t* iteration) {
  core::Member& member = *Thread::current().member;
  member.doacross.post(member, iteration);
}

HEDDLE_EXPORT void __kmpc_doacross_wait(const Location*, ThreadId, const std::int64_t* iteration) {
  core::Member& member = *Thread::current().member;
  member.doacross.wait(member, iteration);
}

HEDDLE_EXPORT void __kmpc_doacross_fini(const Location*, ThreadId) { Thread::current().member->doacross.end(); }
