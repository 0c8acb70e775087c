// Include it after harness.h.
#pragma once

/// A launch that maps one scalar to and from.
static inline long small_map(long repetitions) {
  long count = 0;
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target map(count)
    ++count;
  }
  EXPECT_EQ(count, repetitions);
  return repetitions;
}
