// Worksharing loops, in each schedule and with each type of counter that has entry points of its own.

#include <limits>
#include <type_traits>

#include "interpreter.hpp"

namespace random_program {

enum class Schedule { kStatic, kStaticChunks, kDynamic, kGuided, kRuntime, kMonotonic, kMonotonicGuided, kAuto };

/// A loop's clauses, and one thread's check that the iterations it gets agree with them.
class Share {
 public:
  Share(Site site, Schedule last_allowed) : dice(site.key), count_(site.count()) {
    schedule = static_cast<Schedule>(dice.from(0, static_cast<unsigned>(last_allowed)));
    chunk = dice.one_in(2) ? 1 : dice.scaled(count_ + 2);
    if (schedule == Schedule::kRuntime)
      omp_set_schedule(static_cast<omp_sched_t>(dice.from(1, 4)), static_cast<int>(chunk));
  }

  [[gnu::noinline]] void take(unsigned index) {
    EXPECT(index < count_);
    const bool fixed_chunks =
        schedule == Schedule::kStaticChunks || schedule == Schedule::kDynamic || schedule == Schedule::kMonotonic;
    if (fixed_chunks && index % chunk != 0) EXPECT_EQ(index, next_);
    if (schedule == Schedule::kStatic && next_ != 0) EXPECT_EQ(index, next_);
    if (schedule == Schedule::kStaticChunks) EXPECT_EQ(index / chunk % omp_get_num_threads(), omp_get_thread_num());
    if (schedule == Schedule::kMonotonic || schedule == Schedule::kMonotonicGuided) EXPECT(index >= next_);
    next_ = index + 1;
  }

  Dice dice;
  Schedule schedule;
  unsigned chunk;

 private:
  unsigned count_;
  unsigned next_ = 0;
};

namespace {

/// `count` values of a counter, near zero or far from it.
template <typename Counter, bool kUp>
struct Bounds {
  Bounds(Dice& dice, unsigned count) : step(static_cast<Counter>(dice.scaled(9))) {
    const auto length = static_cast<Counter>(count == 0 ? 0 : count * step - dice.below(step));
    const Counter far = std::numeric_limits<Counter>::max() / 4 * 3;
    const Counter low = dice.one_in(2) ? far : static_cast<Counter>(std::is_signed_v<Counter> ? -20 : 20);
    first = kUp ? low : low + length;
    end = kUp ? low + length : low;
  }

  unsigned index_of(Counter value) const { return static_cast<unsigned>((kUp ? value - first : first - value) / step); }

  Counter first, end, step;
};

// clang-format off
#define LOOP(body, ...)                                                                              \
  if constexpr (kUp) {                                                                               \
    PRAGMA(omp for __VA_ARGS__)                                                                      \
    for (Counter at = first; at < end; at += step) { const unsigned index = bounds.index_of(at); body; } \
  } else {                                                                                           \
    PRAGMA(omp for __VA_ARGS__)                                                                      \
    for (Counter at = first; at > end; at -= step) { const unsigned index = bounds.index_of(at); body; } \
  }

#define ORDERABLE_SCHEDULES(loop, ...)                                                     \
  case Schedule::kStatic: loop(__VA_ARGS__ schedule(static)) break;                        \
  case Schedule::kStaticChunks: loop(__VA_ARGS__ schedule(static, share.chunk)) break;     \
  case Schedule::kDynamic: loop(__VA_ARGS__ schedule(dynamic, share.chunk)) break;         \
  case Schedule::kGuided: loop(__VA_ARGS__ schedule(guided, share.chunk)) break;           \
  default: loop(__VA_ARGS__ schedule(runtime)) break;

#define ALL_SCHEDULES(loop, ...)                                                                     \
  case Schedule::kMonotonic: loop(__VA_ARGS__ schedule(monotonic : dynamic, share.chunk)) break;     \
  case Schedule::kMonotonicGuided: loop(__VA_ARGS__ schedule(monotonic : guided, share.chunk)) break; \
  case Schedule::kAuto: loop(__VA_ARGS__ schedule(auto)) break;                                      \
  ORDERABLE_SCHEDULES(loop, __VA_ARGS__)
// clang-format on

[[gnu::noinline]] Value iterate(Site site, Share& share, unsigned index) {
  share.take(index);
  return run(site.item(index));
}

[[gnu::noinline]] void iterate_in_order(Site site, Share& share, unsigned index, Value& chain) {
  const Value value = iterate(site, share, index);
#pragma omp ordered
  chain = mix(chain, value);
}

}  // namespace

template <typename Counter, bool kUp>
Value Step::loop_over(Site site, Share& share) {
  const Bounds<Counter, kUp> bounds(share.dice, site.count());
  const Counter first = bounds.first, end = bounds.end, step = bounds.step;
  if (site.node->kind == Kind::kOrdered) {
    switch (share.schedule) { ORDERABLE_SCHEDULES(LOOP, iterate_in_order(site, share, index, sum_), ordered) }
    return part_of(sum_);
  }
  if (!share.dice.one_in(3)) {
    Value mine = 0;
    switch (share.schedule) { ALL_SCHEDULES(LOOP, mine += iterate(site, share, index), nowait) }
    return mine;
  }
  Value* sum = &sum_;
  switch (share.schedule) { ALL_SCHEDULES(LOOP, sum[0] += iterate(site, share, index), reduction(+ : sum [0:1])) }
  return part_of(sum_);
}

Value Step::loop(Site site) {
  const bool ordered = site.node->kind == Kind::kOrdered;
  Share share(site, ordered ? Schedule::kRuntime : Schedule::kAuto);
  if (!ordered && share.dice.one_in(10)) return loop_with_task_reduction(site);
  switch (share.dice.below(4)) {
    case 0: return loop_over<int, false>(site, share);
    case 1: return loop_over<long, true>(site, share);
    case 2: return loop_over<unsigned, true>(site, share);
    default: return loop_over<unsigned long long, false>(site, share);
  }
}

Value Step::loop_with_task_reduction(Site site) {
  Value* sum = &sum_;
#pragma omp for schedule(dynamic) reduction(task, + : sum[0 : 1])
  for (unsigned index = 0; index < site.count(); ++index) {
#pragma omp task in_reduction(+ : sum[0 : 1])
    {
      const Value value = run(site.item(index));
      sum[0] += value;
    }
  }
  return part_of(sum_);
}

/// A wavefront: each cell needs the one above it and the one to its left.
Value Step::doacross(Site site) {
  Share share(site, Schedule::kRuntime);
  constexpr int kColumns = kDoacrossColumns;
  const int rows = static_cast<int>(site.count());
  const auto cell = [&](int row, int column) -> Value& { return slots_[row * (kColumns + 1) + column]; };
  // clang-format off
#define WAVEFRONT(...)                                                            \
  PRAGMA(omp for __VA_ARGS__)                                                     \
  for (int row = 1; row <= rows; ++row) {                                         \
    for (int column = 1; column <= kColumns; ++column) {                          \
      if (column == 1) cell(row, 0) = iterate(site, share, row - 1);              \
      PRAGMA(omp ordered depend(sink : row - 1, column) depend(sink : row, column - 1)) \
      cell(row, column) = mix(cell(row - 1, column), cell(row, column - 1));      \
      PRAGMA(omp ordered depend(source))                                          \
    }                                                                             \
  }
  // clang-format on
  switch (share.schedule) { ORDERABLE_SCHEDULES(WAVEFRONT, ordered(2)) }
  return part_of(cell(rows, kColumns));
}

/// One iteration runs its item and cancels the loop. Any other runs once at most.
Value Step::cancelled_loop(Site site) {
  Share share(site, Schedule::kRuntime);
  const unsigned count = site.count();
  const unsigned chosen = site.key % count;
  // clang-format off
#define CANCELLED(...)                                              \
  PRAGMA(omp for __VA_ARGS__)                                       \
  for (unsigned index = 0; index < count; ++index) {                \
    PRAGMA(omp cancellation point for)                              \
    EXPECT_EQ(++slots_[index], 1);                            \
    delay(site.key + index);                                        \
    if (index == chosen) sum_ = run(site.item(index));      \
    PRAGMA(omp cancel for if (index == chosen))                     \
    if (index == chosen) went_on_ = true;                           \
  }
  // clang-format on
  switch (share.schedule) { ORDERABLE_SCHEDULES(CANCELLED, ) }
  EXPECT_EQ(went_on_, !omp_get_cancellation());
  if (!omp_get_cancellation()) EXPECT_EQ(sum_of(slots_), count);
  return part_of(sum_);
}

}  // namespace random_program
