// Regions and tasks of 10 microseconds, the smallest that `heddle profile` is meant to slow by under 5%.
#include "harness.h"

#include <omp.h>

/// Watches the clock, so that it takes the same time in every process.
static void work(void) {
  const double end = bench_now() + 10e-6;
  while (bench_now() < end) {
  }
}

static long regions(long repetitions) {
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel
    work();
  }
  return repetitions;
}

static long barriers(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
    work();
#pragma omp barrier
  }
  return repetitions;
}

static long tasks(long repetitions) {
#pragma omp parallel
#pragma omp single
  for (long index = 0; index < repetitions * omp_get_num_threads(); ++index) {
#pragma omp task
    work();
  }
  return repetitions;
}

static long chains(long repetitions) {
  enum { kChains = 64 };
  long lengths[kChains] = {0};
  long count = 0;
#pragma omp parallel
#pragma omp single
  for (; count < repetitions * omp_get_num_threads(); ++count) {
    long* length = &lengths[count % kChains];
#pragma omp task depend(inout : length[0])
    {
      work();
      ++*length;
    }
  }
  EXPECT_EQ(lengths[0], (count + kChains - 1) / kChains);
  return repetitions;
}

static const struct Row kRows[] = {{"regions", regions}, {"barriers", barriers}, {"tasks", tasks}, {"chains", chains}};

BENCH_MAIN(kRows)
