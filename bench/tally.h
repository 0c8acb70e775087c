// A count for each thread, so that a body can leave a trace without touching a shared cache line. Include it after
// harness.h.
#pragma once

#include <omp.h>

static long tally;
#pragma omp threadprivate(tally)

/// Adds up and clears the tallies of a team of this size.
static inline long take_tallies(int threads) {
  long total = 0;
#pragma omp parallel num_threads(threads) reduction(+ : total)
  {
    total += tally;
    tally = 0;
  }
  return total;
}

static inline long expect_tallies(long expected) {
  EXPECT_EQ(take_tallies(omp_get_max_threads()), expected);
  return expected;
}

static inline long sum_below(long end) { return end * (end - 1) / 2; }

/// Keeps one processor busy for about a nanosecond a step, without touching memory.
static inline void compute(long steps) {
  unsigned long state = 1;
  for (long step = 0; step < steps; ++step) {
    state *= state + 2;
    __asm__ volatile("" : "+r"(state));
  }
}
