// Loops whose iterations each team and thread can work out alone. The compilers count them in steps of one.
#include "debug.hpp"
#include "last_iteration.hpp"
#include "schedule.hpp"

namespace heddle::gpu {
namespace {

/// One of those that share a loop: a team among teams, or a thread in a team.
struct Member {
  uint32_t index;
  uint32_t count;
};

Member this_team() { return {hardware::block(), hardware::blocks()}; }
Member this_thread() { return {context().thread_number(), context().team_size()}; }

/// Clang's view. It passes the whole range, inclusive, and gets the member's first chunk and the distance to its next.
template <typename T, typename Step>
struct Bounds {
  using Unsigned = __make_unsigned(T);

  int32_t& has_last;
  T& lower;
  T& upper;
  Step& stride;

  Unsigned iterations() const {
    return upper < lower ? 0 : static_cast<Unsigned>(upper) - static_cast<Unsigned>(lower) + 1;
  }

  /// One block for each member, as even as can be.
  void split(Member member) const {
    const Unsigned total = iterations();
    const Unsigned size = total / member.count;
    const Unsigned larger = total % member.count;
    const Unsigned begin = member.index * size + min<Unsigned>(member.index, larger);
    const Unsigned length = size + (member.index < larger ? 1 : 0);
    has_last = length != 0 && begin + length == total;
    assign(begin, length, total - begin);
  }

  /// Chunks in turn.
  void deal(Member member, uint64_t chunk) const {
    const Unsigned total = iterations();
    chunk = max<uint64_t>(min<uint64_t>(chunk, total), 1);
    has_last = total != 0 && (total - 1) / static_cast<Unsigned>(chunk) % member.count == member.index;
    const auto begin = static_cast<Unsigned>(min<uint64_t>(member.index * chunk, total));
    const Unsigned rest = total - begin;
    // The program adds the stride to its counter, so one that goes further than needed could overflow it.
    assign(begin, min<Unsigned>(chunk, rest), min<uint64_t>(member.count * chunk, rest));
  }

  /// Chunks of one, the default for threads, in the few instructions that a memory-bound kernel can hide.
  void interleave(Member member) const {
    const Unsigned total = iterations();
    has_last = total != 0 && (total - 1) % member.count == member.index;
    assign(member.index, 1, member.count);
  }

  void assign(Unsigned begin, Unsigned length, Unsigned distance) const {
    const Unsigned first = static_cast<Unsigned>(lower) + begin;
    lower = static_cast<T>(first);
    upper = static_cast<T>(first + length - 1);
    stride = static_cast<Step>(distance);
  }
};

template <typename T, typename Step>
[[gnu::always_inline]] void share_among_threads(Schedule schedule, Bounds<T, Step> bounds, Step chunk) {
  const Member member = this_thread();
  if (schedule.kind() == Schedule::kStatic) {
    bounds.split(member);
  } else if (chunk == 1) {
    bounds.interleave(member);
  } else {
    HEDDLE_ASSERT(chunk > 0, "a schedule's chunk size is {d}, and must be positive", chunk);
    bounds.deal(member, chunk);
  }
  LastIteration::note_inner_loop(bounds.has_last != 0);
  trace(TraceCategory::kLoops, "static loop: iterations {d} to {d}, stride {d}", bounds.lower, bounds.upper,
        bounds.stride);
}

template <typename T, typename Step>
[[gnu::always_inline]] void share_among_teams(Schedule schedule, Bounds<T, Step> bounds, Step chunk) {
  using Unsigned = __make_unsigned(T);
  const Member member = this_team();
  if (schedule.kind() == Schedule::kDistribute) {
    bounds.split(member);
  } else {
    HEDDLE_ASSERT(chunk > 0, "a dist_schedule's chunk size is {d}, and must be positive", chunk);
    // Without a dist_schedule clause Clang passes the block's size, and starts a parallel region, with its reductions,
    // for each chunk. The choice is ours then, and one large chunk pays for that once. A size that the program chose
    // may be equal, but never provably so.
    const bool is_block_size = chunk == static_cast<Step>(hardware::threads());
    uint64_t size = chunk;
    const uint64_t round = size * member.count;
    if (__builtin_constant_p(is_block_size) && is_block_size && bounds.iterations() > round) {
      size *= pieces(bounds.iterations(), static_cast<Unsigned>(round));
    }
    bounds.deal(member, size);
  }
  LastIteration::begin_distribute(&bounds.has_last);
  trace(TraceCategory::kLoops, "distribute loop: iterations {d} to {d}, stride {d}", bounds.lower, bounds.upper,
        bounds.stride);
}

/// Flang's view: the runtime calls the body for each iteration.
template <typename T>
struct Body {
  void (*function)(T iteration, void* captures);
  void* captures;

  /// Runs the member's chunks of the iterations from `begin` to before `end`.
  [[gnu::always_inline]] void run(uint64_t begin, uint64_t end, uint64_t index, uint64_t count, uint64_t chunk) const {
    trace(TraceCategory::kLoops, "loop: iterations from {u} below {u}, {u} in every {u}", begin + index * chunk, end,
          chunk, count * chunk);
    for (uint64_t first = begin + index * chunk; first < end; first += count * chunk) {
      for (uint64_t i = 0; i < chunk && first + i < end; ++i) function(static_cast<T>(first + i), captures);
    }
  }

  [[gnu::always_inline]] void run_on_threads(uint64_t begin, uint64_t end, uint64_t chunk) const {
    const Member thread = this_thread();
    run(begin, end, thread.index, thread.count, max<uint64_t>(chunk, 1));
  }

  /// The length of each team's one block. Flang passes the same for `dist_schedule(static)` as for no clause.
  [[gnu::always_inline]] static uint64_t team_share(uint64_t iterations, uint32_t threads) {
    const uint32_t teams = hardware::blocks();
    // The usual launch has just enough teams for an iteration on each thread, and is spared the division.
    if (uint64_t{teams} * threads - iterations < threads) return threads;
    return max<T>(pieces<T>(static_cast<T>(iterations), teams), 1);
  }

  /// Flang starts such a kernel on all threads, but neither guards the body's side effects nor shares its variables.
  [[gnu::always_inline]] void run_on_teams(uint64_t iterations, uint64_t chunk) const {
    if (hardware::thread() != 0) return;
    Context alone = context();
    alone.sequential = Sequential::kLoneThread;
    const ScopedContext scope(alone);
    run(0, iterations, hardware::block(), hardware::blocks(), chunk != 0 ? chunk : team_share(iterations, 1));
  }

  [[gnu::always_inline]] void run_on_both(uint64_t iterations, uint64_t team_chunk, uint64_t thread_chunk) const {
    const Member team = this_team();
    if (team_chunk == 0) {
      const uint64_t share = team_share(iterations, this_thread().count);
      const uint64_t first = team.index * share;
      return run_on_threads(first, min(first + share, iterations), thread_chunk);
    }
    for (uint64_t first = team.index * team_chunk; first < iterations; first += team.count * team_chunk) {
      run_on_threads(first, min(first + team_chunk, iterations), thread_chunk);
    }
  }
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HEDDLE_STATIC_LOOPS(SUFFIX, T, Step)                                                                         \
  HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_for_static_init_##SUFFIX(                                          \
      Location*, int32_t, int32_t schedule, int32_t* has_last, T* lower, T* upper, Step* stride, Step, Step chunk) { \
    trace_call();                                                                                                    \
    share_among_threads(Schedule(schedule), Bounds<T, Step>{*has_last, *lower, *upper, *stride}, chunk);             \
  }                                                                                                                  \
  HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_distribute_static_init_##SUFFIX(                                   \
      Location*, int32_t, int32_t schedule, int32_t* has_last, T* lower, T* upper, Step* stride, Step, Step chunk) { \
    trace_call();                                                                                                    \
    share_among_teams(Schedule(schedule), Bounds<T, Step>{*has_last, *lower, *upper, *stride}, chunk);               \
  }                                                                                                                  \
  HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_for_static_loop_##SUFFIX(                                          \
      Location*, void (*body)(T, void*), void* captures, T count, T, T chunk, int8_t) {                              \
    trace_call();                                                                                                    \
    Body<T>{body, captures}.run_on_threads(0, count, chunk);                                                         \
  }                                                                                                                  \
  HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_distribute_static_loop_##SUFFIX(                                   \
      Location*, void (*body)(T, void*), void* captures, T count, T chunk, int8_t) {                                 \
    trace_call();                                                                                                    \
    Body<T>{body, captures}.run_on_teams(count, chunk);                                                              \
  }                                                                                                                  \
  HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_distribute_for_static_loop_##SUFFIX(                               \
      Location*, void (*body)(T, void*), void* captures, T count, T, T team_chunk, T thread_chunk, int8_t) {         \
    trace_call();                                                                                                    \
    Body<T>{body, captures}.run_on_both(count, team_chunk, thread_chunk);                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
HEDDLE_FOR_EACH_COUNTER(HEDDLE_STATIC_LOOPS)

HEDDLE_ENTRY void __kmpc_for_static_fini(Location*, int32_t) { trace_call(); }

HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_distribute_static_fini(Location*, int32_t) {
  trace_call();
  LastIteration::end_distribute();
}

}  // namespace heddle::gpu
