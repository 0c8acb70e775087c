// Loops that hand out their chunks on request, `ordered`, and doacross loops.
#include "barrier.hpp"
#include "debug.hpp"
#include "last_iteration.hpp"
#include "memory.hpp"
#include "schedule.hpp"

namespace heddle::gpu {
namespace {

/// Iterations, counted from the loop's first.
struct Chunk {
  uint64_t begin;
  uint64_t end;
};

/// The loop that the team of the outermost region is in.
/// Invariant: thread 0 sets it up between two barriers, so no thread is still in the previous loop.
struct TeamLoop {
  uint64_t lower;
  uint64_t iterations;
  uint64_t chunk;
  bool is_static;
  bool is_ordered;
  uint64_t chunks_taken;
  uint64_t turn;  ///< The iteration that may run its `ordered` block.
};

constexpr uint64_t kBeforeFirstChunk = UINT64_MAX;

/// A team of one takes its whole loop as one chunk. This lives only from the loop's start to that request, so loops
/// can nest to any depth, and the next request finds no `has_lone_loop`.
struct LoneLoop;

union Position {
  uint64_t iteration;
  LoneLoop* lone;
};

struct LoneLoop {
  uint64_t lower;
  uint64_t upper;
  Position outer;
};

TeamLoop& team_loop() { return hardware::shared<TeamLoop>(); }
bool alone() { return context().team_size() == 1; }

void begin_team_loop(Schedule schedule, uint64_t lower, uint64_t iterations, int64_t chunk) {
  Schedule::Kind kind = schedule.kind();
  if (kind == Schedule::kRuntime) {
    constexpr Schedule::Kind kKinds[] = {Schedule::kStaticChunked, Schedule::kDynamic, Schedule::kGuided,
                                         Schedule::kAuto};
    kind = kKinds[controls().schedule - 1];
    chunk = controls().chunk;
    if (kind == Schedule::kStaticChunked && chunk == 0) kind = Schedule::kStatic;
  }
  own<Position>().iteration = kBeforeFirstChunk;
  wait_for_team();
  if (hardware::thread() == 0) {
    const uint64_t size = kind == Schedule::kStatic ? pieces<uint64_t>(iterations, context().team_size())
                                                    : static_cast<uint64_t>(max<int64_t>(chunk, 1));
    team_loop() = {.lower = lower,
                   .iterations = iterations,
                   .chunk = max<uint64_t>(min(size, iterations), 1),
                   .is_static = kind != Schedule::kDynamic && kind != Schedule::kGuided,
                   .is_ordered = schedule.ordered(),
                   .chunks_taken = 0,
                   .turn = 0};
  }
  wait_for_team();
}

uint64_t next_static_chunk(const TeamLoop& loop) {
  const uint64_t position = own<Position>().iteration;
  if (position == kBeforeFirstChunk) return hardware::thread();
  // Only an ordered loop moves it from the start of the thread's latest chunk, and then to just past that.
  return (position - (loop.is_ordered ? 1 : 0)) / loop.chunk + context().team_size();
}

Chunk take_chunk() {
  if (region_is_cancelled()) return {};  // Thread 0 may have left without setting the loop up.
  TeamLoop& loop = team_loop();
  const uint64_t index = loop.is_static ? next_static_chunk(loop) : hardware::fetch_add(loop.chunks_taken, uint64_t{1});
  const uint64_t begin = min(index * loop.chunk, loop.iterations);
  own<Position>().iteration = begin;
  return {begin, begin + min(loop.chunk, loop.iterations - begin)};
}

template <typename T>
void begin_loop(Schedule schedule, T lower, T upper, int64_t chunk) {
  const uint64_t iterations = upper < lower ? 0 : static_cast<uint64_t>(upper) - static_cast<uint64_t>(lower) + 1;
  trace(TraceCategory::kLoops, "dynamic loop: {u} iterations, chunk size {d}", iterations, chunk);
  LastIteration::note_inner_loop(false);
  if (!alone()) return begin_team_loop(schedule, lower, iterations, chunk);
  if (iterations == 0) return;
  auto* loop = static_cast<LoneLoop*>(push(sizeof(LoneLoop), Purpose::kLoop));
  *loop = {static_cast<uint64_t>(lower), static_cast<uint64_t>(upper), own<Position>()};
  own<Position>().lone = loop;
  context().has_lone_loop = true;
}

template <typename T>
bool next_chunk(int32_t& has_last, T& lower, T& upper) {
  if (alone()) {
    if (!context().has_lone_loop) return false;
    context().has_lone_loop = false;
    LoneLoop* loop = own<Position>().lone;
    has_last = 1;
    lower = static_cast<T>(loop->lower);
    upper = static_cast<T>(loop->upper);
    own<Position>() = loop->outer;
    pop(loop, sizeof(LoneLoop), Purpose::kLoop);
  } else {
    const Chunk chunk = take_chunk();
    if (chunk.begin == chunk.end) return false;
    has_last = chunk.end == team_loop().iterations;
    lower = static_cast<T>(team_loop().lower + chunk.begin);
    upper = static_cast<T>(team_loop().lower + chunk.end - 1);
  }
  LastIteration::note_inner_loop(has_last != 0);
  trace(TraceCategory::kLoops, "takes iterations {d} to {d}", lower, upper);
  return true;
}

void await_turn() { hardware::await<hardware::kBlock>(team_loop().turn, own<Position>().iteration); }

/// An iteration passes the turn on as it ends, whether or not it had an `ordered` block.
void end_ordered_iteration() {
  if (alone()) return;
  await_turn();
  hardware::publish<hardware::kBlock>(team_loop().turn, ++own<Position>().iteration);
}

/// One loop of a doacross nest, as the compiler describes it. `upper` is the count of iterations.
struct Dimension {
  int64_t lower;
  int64_t upper;
  int64_t step;
};

/// Set up and torn down by thread 0, between barriers.
struct Doacross {
  int32_t depth;
  size_t bytes;
  Dimension* dimensions;
  uint32_t* posted;  ///< A flag for each iteration.

  /// Null for an iteration outside the nest, which nothing waits for.
  uint32_t* flag(const int64_t* iteration) const {
    size_t index = 0;
    for (int32_t i = 0; i < depth; ++i) {
      if (iteration[i] < 0 || iteration[i] >= dimensions[i].upper) return nullptr;
      index = index * dimensions[i].upper + iteration[i];
    }
    return posted + index;
  }
};

Doacross& doacross() { return hardware::shared<Doacross>(); }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define HEDDLE_DYNAMIC_LOOPS(SUFFIX, T, Step)                                                                   \
  HEDDLE_ENTRY void __kmpc_dispatch_init_##SUFFIX(Location*, int32_t, int32_t schedule, T lower, T upper, Step, \
                                                  Step chunk) {                                                 \
    trace_call();                                                                                               \
    begin_loop(Schedule(schedule), lower, upper, chunk);                                                        \
  }                                                                                                             \
  HEDDLE_ENTRY int32_t __kmpc_dispatch_next_##SUFFIX(Location*, int32_t, int32_t* has_last, T* lower, T* upper, \
                                                     Step* stride) {                                            \
    trace_call();                                                                                               \
    *stride = 1;                                                                                                \
    return next_chunk(*has_last, *lower, *upper);                                                               \
  }                                                                                                             \
  HEDDLE_ENTRY void __kmpc_dispatch_fini_##SUFFIX(Location*, int32_t) {                                         \
    trace_call();                                                                                               \
    end_ordered_iteration();                                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
HEDDLE_FOR_EACH_COUNTER(HEDDLE_DYNAMIC_LOOPS)

HEDDLE_ENTRY void __kmpc_dispatch_deinit(Location*, int32_t) { trace_call(); }

HEDDLE_ENTRY void __kmpc_ordered(Location*, int32_t) {
  trace_call();
  if (!alone()) await_turn();
  trace(TraceCategory::kSync, "enters ordered");
}

HEDDLE_ENTRY void __kmpc_end_ordered(Location*, int32_t) {
  trace_call();
  trace(TraceCategory::kSync, "leaves ordered");
}

HEDDLE_ENTRY void __kmpc_doacross_init(Location*, int32_t, int32_t depth, const Dimension* dimensions) {
  trace_call();
  if (alone()) return;
  if (hardware::thread() == 0) {
    size_t iterations = 1;
    for (int32_t i = 0; i < depth; ++i) iterations *= max<int64_t>(dimensions[i].upper, 0);
    const size_t bytes = depth * sizeof(Dimension) + iterations * sizeof(uint32_t);
    auto* copy = static_cast<Dimension*>(__builtin_memset(allocate(bytes, Purpose::kLoop), 0, bytes));
    for (int32_t i = 0; i < depth; ++i) copy[i] = dimensions[i];
    doacross() = {depth, bytes, copy, reinterpret_cast<uint32_t*>(copy + depth)};
  }
  wait_for_team();
}

HEDDLE_ENTRY void __kmpc_doacross_wait(Location*, int32_t, const int64_t* iteration) {
  trace_call();
  if (alone() || region_is_cancelled()) return;
  if (const uint32_t* flag = doacross().flag(iteration)) hardware::await<hardware::kBlock>(*flag, 1U);
}

HEDDLE_ENTRY void __kmpc_doacross_post(Location*, int32_t, const int64_t* iteration) {
  trace_call();
  if (alone() || region_is_cancelled()) return;
  if (uint32_t* flag = doacross().flag(iteration)) hardware::publish<hardware::kBlock>(*flag, 1U);
}

HEDDLE_ENTRY void __kmpc_doacross_fini(Location*, int32_t) {
  trace_call();
  if (alone()) return;
  wait_for_team();
  if (hardware::thread() == 0) release(doacross().dimensions, doacross().bytes, Purpose::kLoop);
}

}  // namespace heddle::gpu
