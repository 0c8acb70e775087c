// Regions with the less usual clauses, and the constructs that pass data between their threads.
#include "harness.h"

#include "spread.h"
#include "tally.h"

enum { kLargeWords = 4096 };

static long many_variables(long repetitions) {
  volatile long a = 1, b = 1, c = 1, d = 1, e = 1, f = 1, g = 1, h = 1, i = 1, j = 1, k = 1, l = 1;
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel
    tally += a + b + c + d + e + f + g + h + i + j + k + l;
  }
  expect_tallies(12 * repetitions * omp_get_max_threads());
  return repetitions;
}

static long changing_size(long repetitions) {
  const int threads = omp_get_max_threads();
  long members = 0;
  for (long round = 0; round < repetitions; ++round) {
    const int size = threads + (int)(round % 2);
    members += size;
#pragma omp parallel num_threads(size) reduction(+ : members)
    --members;
  }
  EXPECT_EQ(members, 0);
  return repetitions;
}

/// The threads are shared out between the two levels, but an inner team has two at least.
static long nested(long repetitions, int outer) {
  const int inner = (omp_get_max_threads() + outer - 1) / outer;
  omp_set_max_active_levels(2);
  long members = 0;
#pragma omp parallel num_threads(outer) reduction(+ : members)
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel num_threads(inner > 1 ? inner : 2) reduction(+ : members)
    ++members;
  }
  EXPECT_EQ(members, repetitions * outer * (inner > 1 ? inner : 2));
  return repetitions;
}

static long nested_in_one(long repetitions) { return nested(repetitions, 1); }
static long nested_in_two(long repetitions) { return nested(repetitions, 2); }

static long teams(long repetitions) {
  const int count = omp_get_max_threads() < omp_get_num_procs() ? omp_get_max_threads() : omp_get_num_procs();
  long sum = 0;
  for (long round = 0; round < repetitions; ++round) {
#pragma omp teams distribute parallel for num_teams(count) thread_limit(1) reduction(+ : sum)
    for (int index = 0; index < 64; ++index) sum += index;
  }
  EXPECT_EQ(sum, repetitions * sum_below(64));
  return repetitions;
}

static long masked(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp masked
    ++tally;
#pragma omp barrier
  }
  return expect_tallies(repetitions);
}

static long single_nowait(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp single nowait
    ++tally;
  }
  return expect_tallies(repetitions);
}

#define COPYPRIVATE_ROW(name, words)                                   \
  static long name(long repetitions) {                                 \
    PRAGMA(omp parallel)                                               \
    for (long round = 0; round < repetitions; ++round) {               \
      long values[words];                                              \
      PRAGMA(omp single copyprivate(values))                           \
      for (int word = 0; word < (words); ++word) values[word] = round; \
      EXPECT_EQ(values[0] + values[(words) - 1], 2 * round);           \
    }                                                                  \
    return repetitions;                                                \
  }

COPYPRIVATE_ROW(copyprivate_small, 1)
COPYPRIVATE_ROW(copyprivate_large, kLargeWords)

static long copyin(long repetitions) {
  for (long round = 0; round < repetitions; ++round) {
    tally = round + 1;
#pragma omp parallel copyin(tally)
    EXPECT_EQ(tally, round + 1);
  }
  expect_tallies(repetitions * omp_get_max_threads());
  return repetitions;
}

static long cancelled_loop(long repetitions) {
  EXPECT(omp_get_cancellation());
  for (long round = 0; round < repetitions; ++round) {
    int found = 0;
#pragma omp parallel
    {
#pragma omp for schedule(dynamic, 8)
      for (int index = 0; index < 1000; ++index) {
        if (index % 100 == 20) {
#pragma omp atomic write
          found = 1;
#pragma omp cancel for
        }
#pragma omp cancellation point for
      }
      EXPECT(found);
    }
  }
  return repetitions;
}

static const struct Row kRows[] = {
    {"many-variables", many_variables},
    {"changing-size", changing_size},
    {"nested-in-one", nested_in_one},
    {"nested-in-two", nested_in_two},
    {"host-teams", teams},
    {"masked", masked},
    {"single-nowait", single_nowait},
    {"copyprivate-small", copyprivate_small},
    {"copyprivate-large", copyprivate_large},
    {"copyin", copyin},
    {"cancel", cancelled_loop},
};

BENCH_MAIN_ON_SPREAD_TEAM(kRows)
