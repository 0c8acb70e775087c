// Worksharing loops of every kind, short and long.
#include "harness.h"

#include "spread.h"
#include "tally.h"

enum { kShort = 64, kMedium = 1000, kLong = 100000, kGrid = 200 };

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are clauses.
/// A row of loops with these clauses in one region. An operation is a whole loop.
#define LOOP_ROW(name, iterations, clauses)                                            \
  static long name(long repetitions) {                                                 \
    PRAGMA(omp parallel)                                                               \
    for (long round = 0; round < repetitions; ++round) {                               \
      PRAGMA(omp for clauses)                                                          \
      for (int index = 0; index < (iterations); ++index) tally += (compute(1), index); \
    }                                                                                  \
    expect_tallies(sum_below(iterations) * repetitions);                               \
    return repetitions;                                                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

LOOP_ROW(static_short, kShort, schedule(static))
LOOP_ROW(static_cyclic, kMedium, schedule(static, 4))
LOOP_ROW(guided_short, kShort, schedule(guided))
LOOP_ROW(guided_long, kLong, schedule(guided))
LOOP_ROW(dynamic_tiny, 5, schedule(dynamic))
LOOP_ROW(dynamic_chunked, kMedium, schedule(dynamic, 16))
LOOP_ROW(dynamic_nowait, kShort, schedule(dynamic) nowait)
LOOP_ROW(monotonic_short, kShort, schedule(monotonic : dynamic))
LOOP_ROW(monotonic_long, kLong, schedule(monotonic : dynamic))
LOOP_ROW(at_run_time, kMedium, schedule(runtime))

static long uneven(long repetitions) {
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel for schedule(dynamic)
    for (int index = 0; index < 3 * kShort; ++index) tally += (compute(index), index);
  }
  expect_tallies(sum_below(3L * kShort) * repetitions);
  return repetitions;
}

/// libomp runs GCC's ordered loops in blocks, whatever their chunk size, and so does a much easier job.
static void expect_cyclic(int index) {
  if (index == 1) EXPECT_EQ(omp_get_thread_num(), 1 % omp_get_num_threads());
}

#define ORDERED_ROW(name, iterations, clauses, is_cyclic)  \
  static long name(long repetitions) {                     \
    static _Alignas(128) long turn;                        \
    turn = 0;                                              \
    PRAGMA(omp parallel)                                   \
    for (long round = 0; round < repetitions; ++round) {   \
      PRAGMA(omp for ordered clauses)                      \
      for (int index = 0; index < (iterations); ++index) { \
        if (is_cyclic) expect_cyclic(index);               \
        PRAGMA(omp ordered)                                \
        EXPECT_EQ(turn++, round * (iterations) + index);   \
      }                                                    \
    }                                                      \
    return turn;                                           \
  }

ORDERED_ROW(ordered_short, 8, schedule(static, 1), 1)
ORDERED_ROW(ordered_cyclic, kMedium, schedule(static, 1), 1)
ORDERED_ROW(ordered_dynamic, kMedium, schedule(dynamic), 0)
ORDERED_ROW(ordered_blocks, kMedium, schedule(static), 0)

static long doacross_chain(long repetitions) {
  static long chain[kMedium + 1];
  for (long round = 0; round < repetitions; ++round) {
    chain[0] = round;
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int index = 1; index <= kMedium; ++index) {
#pragma omp ordered depend(sink : index - 1)
      expect_cyclic(index - 1);
      chain[index] = chain[index - 1] + 1;
#pragma omp ordered depend(source)
    }
    EXPECT_EQ(chain[kMedium], round + kMedium);
  }
  return repetitions * kMedium;
}

static long doacross_grid(long repetitions) {
  static long cells[kGrid + 1][kGrid + 1];
  for (long round = 0; round < repetitions; ++round) {
    cells[0][1] = round;
#pragma omp parallel for ordered(2) schedule(static, 1)
    for (int row = 1; row <= kGrid; ++row) {
      for (int column = 1; column <= kGrid; ++column) {
#pragma omp ordered depend(sink : row - 1, column) depend(sink : row, column - 1)
        if (column == 1) expect_cyclic(row - 1);
        const long above = cells[row - 1][column];
        const long left = cells[row][column - 1];
        cells[row][column] = (above > left ? above : left) + 1;
#pragma omp ordered depend(source)
      }
    }
    EXPECT_EQ(cells[kGrid][kGrid], round + 2L * kGrid - 1);
  }
  return repetitions * kGrid * kGrid;
}

static long scans(long repetitions, int length) {
  static long prefixes[kLong];
  for (long round = 0; round < repetitions; ++round) {
    long sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int index = 0; index < length; ++index) {
      sum += index;
#pragma omp scan inclusive(sum)
      prefixes[index] = sum;
    }
    EXPECT_EQ(prefixes[length - 1], sum_below(length));
  }
  return repetitions;
}

static long scan_short(long repetitions) { return scans(repetitions, kShort); }
static long scan_long(long repetitions) { return scans(repetitions, kLong); }

static long sections(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp sections
    {
      tally += 1;
#pragma omp section
      tally += 2;
#pragma omp section
      tally += 4;
    }
  }
  expect_tallies(7 * repetitions);
  return repetitions;
}

static long loop_reduction(long repetitions) {
  static _Alignas(128) double sum;
  static long largest;
  sum = 0;
  largest = 0;
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp for reduction(+ : sum) reduction(max : largest)
    for (int index = 0; index < kShort; ++index) {
      sum += 1;
      if (round + index > largest) largest = round + index;
    }
  }
  EXPECT_EQ(sum, repetitions * kShort);
  EXPECT_EQ(largest, repetitions + kShort - 2);
  return repetitions;
}

static long array_reductions(long repetitions, int length) {
  static double totals[10 * kMedium];
  memset(totals, 0, sizeof totals);
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel for reduction(+ : totals[0 : length])
    for (int index = 0; index < length; ++index) totals[index] += 1;
  }
  EXPECT_EQ(totals[0] + totals[length - 1], 2 * repetitions);
  return repetitions;
}

static long array_short(long repetitions) { return array_reductions(repetitions, 16); }
static long array_long(long repetitions) { return array_reductions(repetitions, 10 * kMedium); }

static const struct Row kRows[] = {
    {"static", static_short},
    {"cyclic", static_cyclic},
    {"guided-short", guided_short},
    {"guided-long", guided_long},
    {"dynamic-tiny", dynamic_tiny},
    {"dynamic-chunked", dynamic_chunked},
    {"dynamic-nowait", dynamic_nowait},
    {"uneven", uneven},
    {"monotonic-short", monotonic_short},
    {"monotonic-long", monotonic_long},
    {"runtime", at_run_time},
    {"ordered-short", ordered_short},
    {"ordered-cyclic", ordered_cyclic},
    {"ordered-dynamic", ordered_dynamic},
    {"ordered-blocks", ordered_blocks},
    {"doacross-chain", doacross_chain},
    {"doacross-grid", doacross_grid},
    {"scan-short", scan_short},
    {"scan-long", scan_long},
    {"sections", sections},
    {"loop-reduction", loop_reduction},
    {"array-short", array_short},
    {"array-long", array_long},
};

BENCH_MAIN_ON_SPREAD_TEAM(kRows)
