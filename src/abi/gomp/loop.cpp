// GCC's calls for worksharing loops and sections. Its upper bounds are exclusive. It has each call for `long` and,
// with `ull` in the name and a flag for the direction, for `unsigned long long`.

#include <alloca.h>

#include <cstdarg>
#include <cstdint>
#include <span>
#include <vector>

#include "abi/gomp/parallel.hpp"
#include "abi/gomp/task_reduction.hpp"
#include "base/compiler.hpp"
#include "core/team/barrier.hpp"
#include "core/team/parallel.hpp"
#include "core/thread.hpp"

using namespace heddle;
using config::ScheduleKind;
using core::Iterations;
using core::Job;
using core::Member;
using core::Thread;
using gomp::Body;
using gomp::Reductions;

namespace {

/// A bound of either type: only the bits matter once the iterations are counted.
using Bound = std::uint64_t;

/// `gomp_schedule_type`, with `kOrdered` added.
enum ScheduleCode : std::uint64_t {
  kRuntime = 0,
  kStatic = 1,
  kDynamic = 2,
  kGuided = 3,
  kNonmonotonicRuntime = 4,
  kOrdered = 8,
  kMonotonic = 0x80000000,
};

HEDDLE_INLINE core::Schedule schedule_of(const Thread& thread, std::uint64_t code, std::uint64_t chunk) {
  const bool monotonic = (code & kMonotonic) != 0;
  const bool ordered = (code & kOrdered) != 0;
  switch (code % kOrdered) {
    case kStatic: return {ScheduleKind::kStatic, true, ordered, chunk};
    case kDynamic: return {ScheduleKind::kDynamic, monotonic, ordered, chunk};
    case kGuided: return {ScheduleKind::kGuided, monotonic, ordered, chunk};
    default: return core::Schedule::at_run_time(thread.controls().schedule, monotonic, ordered);
  }
}

HEDDLE_INLINE Iterations iterations_of(long first, long end, long step) {
  return Iterations::half_open(first, end, step, step > 0);
}

HEDDLE_INLINE bool next_chunk(Member& member, Bound* first, Bound* end, CodeAddress caller) {
  Chunk chunk;
  if (!member.loop.next(member, chunk, caller)) return false;
  const Iterations iterations = member.loop.iterations();
  *first = iterations.value<Bound>(chunk.begin);
  *end = iterations.value<Bound>(chunk.end);
  return true;
}

// With no place for the first chunk, the program divides the loop itself and only wants the construct's memory.
bool start(const Iterations& iterations, std::uint64_t code, std::uint64_t chunk, Bound* first, Bound* end,
           CodeAddress caller) {
  if (first == nullptr) return true;
  const Thread& thread = Thread::current();
  thread.member->loop.begin(*thread.member, iterations, schedule_of(thread, code, chunk), caller);
  return next_chunk(*thread.member, first, end, caller);
}

// The outermost loop is the shared one. All count from zero.
bool start_doacross(unsigned depth, const Bound* counts, std::uint64_t code, std::uint64_t chunk, Bound* first,
                    Bound* end, CodeAddress caller) {
  std::vector<Iterations> nest;
  for (const Bound count : std::span(counts, depth)) nest.push_back({.count = count});
  Member& member = *Thread::current().member;
  member.doacross.begin(member, std::move(nest));
  return start({.count = counts[0]}, code, chunk, first, end, caller);
}

// Sections count from one, and zero means that none is left.
unsigned next_section(CodeAddress caller) {
  Member& member = *Thread::current().member;
  Chunk chunk;
  return member.loop.next(member, chunk, caller) ? static_cast<unsigned>(chunk.end) : 0;
}

unsigned start_sections(unsigned count, CodeAddress caller) {
  Member& member = *Thread::current().member;
  member.loop.begin_sections(member, count, caller);
  return next_section(caller);
}

// `memory` holds a size, and gets the address of that much zeroed memory that the team shares. Either may be null.
void supply(Reductions* reductions, void** memory, CodeAddress caller) {
  Thread& thread = Thread::current();
  if (reductions != nullptr) gomp::register_workshare_reductions(thread, *reductions, caller);
  if (memory != nullptr)
    *memory = thread.member->construct_block.enter(*thread.member, reinterpret_cast<std::size_t>(*memory));
}

HEDDLE_INLINE Thread& end_construct(CodeAddress caller) {
  Thread& thread = Thread::current();
  Member& member = *thread.member;
  member.loop.end(caller);
  member.doacross.end();
  member.construct_block.leave();
  return thread;
}

// In a combined construct, the body starts by asking for its next chunk. So the job carries the loop as well.
template <std::uint64_t kCode>
void begin_loop_of(const Job& job, Thread& thread) {
  const auto number = [&](int index) { return reinterpret_cast<std::uint64_t>(job.arguments[index]); };
  thread.member->loop.begin(*thread.member, {number(1), number(2), number(3)}, schedule_of(thread, kCode, number(4)),
                            thread.member->team->caller);
}

void begin_sections_of(const Job& job, Thread& thread) {
  thread.member->loop.begin_sections(*thread.member, reinterpret_cast<std::uint64_t>(job.arguments[3]),
                                     thread.member->team->caller);
}

template <void (*kBegin)(const Job&, Thread&)>
struct Combined {
  static Job job_of(Body body, void* data, const Iterations& iterations, std::uint64_t chunk) {
    const auto word = [](std::uint64_t number) { return reinterpret_cast<void*>(number); };
    const auto invoke = [](const Job& job, Thread& thread) {
      kBegin(job, thread);
      gomp::invoke_body(job, thread);
    };
    return {invoke,
            reinterpret_cast<os::AnyFunction>(body),
            {data, word(iterations.first), word(iterations.step), word(iterations.count), word(chunk)}};
  }

  static void run(Body body, void* data, unsigned num_threads, const Iterations& iterations, std::uint64_t chunk,
                  unsigned flags, CodeAddress caller) {
    core::run_parallel(Thread::current(), gomp::clauses_of(num_threads, flags), job_of(body, data, iterations, chunk),
                       caller);
  }

  // Before GCC 4.9, the program then called the body itself, and `GOMP_parallel_end`.
  static void fork(Body body, void* data, unsigned num_threads, const Iterations& iterations, std::uint64_t chunk,
                   CodeAddress caller) {
    Thread& thread = Thread::current();
    const Job job = job_of(body, data, iterations, chunk);
    core::fork(thread, core::form_team(thread, {.num_threads = num_threads, .is_called_by_program = true}, caller),
               job);
    kBegin(job, thread);
  }
};

}  // namespace

// The calls for `schedule(runtime)` have no chunk size, so each macro takes that parameter apart from its value.
#define HEDDLE_WITH_CHUNK(define, name, code) define(name, code, chunk, Bound chunk, )
#define HEDDLE_WITHOUT_CHUNK(define, name, code) define(name, code, 0, )

#define HEDDLE_LOOP(name, code, chunk, ...)                                                                  \
  HEDDLE_EXPORT bool GOMP_loop_##name##_start(long lower, long upper, long step, __VA_ARGS__ Bound* first,   \
                                              Bound* end) {                                                  \
    return start(iterations_of(lower, upper, step), code, chunk, first, end, HEDDLE_CALLER);                 \
  }                                                                                                          \
  HEDDLE_EXPORT bool GOMP_loop_ull_##name##_start(bool rising, Bound lower, Bound upper, Bound step,         \
                                                  __VA_ARGS__ Bound* first, Bound* end) {                    \
    return start(Iterations::half_open(lower, upper, step, rising), code, chunk, first, end, HEDDLE_CALLER); \
  }

#define HEDDLE_COMBINED_LOOP(name, code, chunk, ...)                                                                \
  HEDDLE_EXPORT void GOMP_parallel_loop_##name(Body body, void* data, unsigned num_threads, long lower, long upper, \
                                               long step, __VA_ARGS__ unsigned flags) {                             \
    Combined<begin_loop_of<(code)>>::run(body, data, num_threads, iterations_of(lower, upper, step), chunk, flags,  \
                                         HEDDLE_CALLER);                                                            \
  }

#define HEDDLE_DOACROSS_LOOP(name, code, chunk, ...)                                                                  \
  HEDDLE_EXPORT bool GOMP_loop_doacross_##name##_start(unsigned depth, const Bound* counts, __VA_ARGS__ Bound* first, \
                                                       Bound* end) {                                                  \
    return start_doacross(depth, counts, code, chunk, first, end, HEDDLE_CALLER);                                     \
  }

// A runtime schedule ignores the chunk size, so it does not matter that the program passes none.
#define HEDDLE_OLD_COMBINED_LOOP(name, code)                                                                    \
  HEDDLE_EXPORT void GOMP_parallel_loop_##name##_start(Body body, void* data, unsigned num_threads, long lower, \
                                                       long upper, long step, Bound chunk) {                    \
    Combined<begin_loop_of<(code)>>::fork(body, data, num_threads, iterations_of(lower, upper, step), chunk,    \
                                          HEDDLE_CALLER);                                                       \
  }

#define HEDDLE_MONOTONIC_SCHEDULE(with, name, code)                                                 \
  with(HEDDLE_LOOP, name, (code) | kMonotonic) with(HEDDLE_LOOP, ordered_##name, (code) | kOrdered) \
      with(HEDDLE_COMBINED_LOOP, name, (code) | kMonotonic) with(HEDDLE_DOACROSS_LOOP, name, code)  \
          HEDDLE_OLD_COMBINED_LOOP(name, (code) | kMonotonic)

#define HEDDLE_NONMONOTONIC_SCHEDULE(with, name, code) \
  with(HEDDLE_LOOP, name, code) with(HEDDLE_COMBINED_LOOP, name, code)

HEDDLE_MONOTONIC_SCHEDULE(HEDDLE_WITH_CHUNK, static, kStatic)
HEDDLE_MONOTONIC_SCHEDULE(HEDDLE_WITH_CHUNK, dynamic, kDynamic)
HEDDLE_MONOTONIC_SCHEDULE(HEDDLE_WITH_CHUNK, guided, kGuided)
HEDDLE_MONOTONIC_SCHEDULE(HEDDLE_WITHOUT_CHUNK, runtime, kRuntime)
HEDDLE_NONMONOTONIC_SCHEDULE(HEDDLE_WITH_CHUNK, nonmonotonic_dynamic, kDynamic)
HEDDLE_NONMONOTONIC_SCHEDULE(HEDDLE_WITH_CHUNK, nonmonotonic_guided, kGuided)
HEDDLE_NONMONOTONIC_SCHEDULE(HEDDLE_WITHOUT_CHUNK, nonmonotonic_runtime, kNonmonotonicRuntime)

HEDDLE_EXPORT bool GOMP_loop_start(long lower, long upper, long step, std::uint64_t code, Bound chunk, Bound* first,
                                   Bound* end, Reductions* reductions, void** memory) {
  supply(reductions, memory, HEDDLE_CALLER);
  return start(iterations_of(lower, upper, step), code, chunk, first, end, HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_loop_ull_start(bool rising, Bound lower, Bound upper, Bound step, std::uint64_t code,
                                       Bound chunk, Bound* first, Bound* end, Reductions* reductions, void** memory) {
  supply(reductions, memory, HEDDLE_CALLER);
  return start(Iterations::half_open(lower, upper, step, rising), code, chunk, first, end, HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_loop_ordered_start(long lower, long upper, long step, std::uint64_t code, Bound chunk,
                                           Bound* first, Bound* end, Reductions* reductions, void** memory) {
  supply(reductions, memory, HEDDLE_CALLER);
  return start(iterations_of(lower, upper, step), code | kOrdered, chunk, first, end, HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_loop_ull_ordered_start(bool rising, Bound lower, Bound upper, Bound step, std::uint64_t code,
                                               Bound chunk, Bound* first, Bound* end, Reductions* reductions,
                                               void** memory) {
  supply(reductions, memory, HEDDLE_CALLER);
  return start(Iterations::half_open(lower, upper, step, rising), code | kOrdered, chunk, first, end, HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_loop_doacross_start(unsigned depth, const Bound* counts, std::uint64_t code, Bound chunk,
                                            Bound* first, Bound* end, Reductions* reductions, void** memory) {
  supply(reductions, memory, HEDDLE_CALLER);
  return start_doacross(depth, counts, code, chunk, first, end, HEDDLE_CALLER);
}

// Serves every schedule and both types.
HEDDLE_EXPORT bool GOMP_loop_runtime_next(Bound* first, Bound* end) {
  return next_chunk(*Thread::current().member, first, end, HEDDLE_CALLER);
}

// These three end sections too.
HEDDLE_EXPORT void GOMP_loop_end_nowait() { end_construct(HEDDLE_CALLER); }

HEDDLE_EXPORT void GOMP_loop_end() {
  core::pass_barrier(end_construct(HEDDLE_CALLER), events::Wait::kWorkshareBarrier, HEDDLE_CALLER);
}

HEDDLE_EXPORT bool GOMP_loop_end_cancel() {
  return !core::pass_barrier(end_construct(HEDDLE_CALLER), events::Wait::kWorkshareBarrier, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_ordered_start() {
  Member& member = *Thread::current().member;
  member.loop.begin_ordered(member, member.team, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_ordered_end() {
  Member& member = *Thread::current().member;
  member.loop.end_ordered(member, member.team, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_doacross_post(const std::int64_t* iteration) {
  Member& member = *Thread::current().member;
  member.doacross.post(member, iteration);
}

HEDDLE_EXPORT void GOMP_doacross_wait(std::int64_t outermost, ...) {
  Member& member = *Thread::current().member;
  const std::size_t depth = member.doacross.depth();
  auto* iteration = static_cast<std::int64_t*>(alloca(depth * sizeof outermost));
  iteration[0] = outermost;
  std::va_list inner;
  va_start(inner, outermost);
  for (std::size_t loop = 1; loop < depth; ++loop) iteration[loop] = va_arg(inner, std::int64_t);
  va_end(inner);
  member.doacross.wait(member, iteration);
}

HEDDLE_EXPORT unsigned GOMP_sections_next() { return next_section(HEDDLE_CALLER); }

HEDDLE_EXPORT unsigned GOMP_sections_start(unsigned count) { return start_sections(count, HEDDLE_CALLER); }

HEDDLE_EXPORT unsigned GOMP_sections2_start(unsigned count, Reductions* reductions, void** memory) {
  supply(reductions, memory, HEDDLE_CALLER);
  return start_sections(count, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_parallel_sections(Body body, void* data, unsigned num_threads, unsigned count, unsigned flags) {
  Combined<begin_sections_of>::run(body, data, num_threads, {.count = count}, 1, flags, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_parallel_sections_start(Body body, void* data, unsigned num_threads, unsigned count) {
  Combined<begin_sections_of>::fork(body, data, num_threads, {.count = count}, 1, HEDDLE_CALLER);
}
