// What checking costs, on kernels of different shapes.

#include "harness.h"

// For the triads. The other rows need at least this much.
#ifndef LENGTH
#define LENGTH (1 << 18)
#endif

enum { kLength = LENGTH, kSide = 512, kOrder = 96 };

static double* array(int count, double value) {
  double* values = malloc((size_t)count * sizeof *values);
  for (int index = 0; index < count; ++index) values[index] = value;
  return values;
}

static long launch(long repetitions) {
  long count[8] = {0};
#pragma omp target data map(count)
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target map(count)
    ++count[0];
  }
  EXPECT_EQ(count[0], repetitions);
  return repetitions;
}

/// Three arrays that stay on the device from the first call on.
static struct Resident {
  double *a, *b, *c;
} resident(void) {
  static struct Resident arrays;
  if (arrays.a != NULL) return arrays;
  double *a = array(kLength, 0), *b = array(kLength, 1), *c = array(kLength, 2);
#pragma omp target enter data map(to : a[0 : kLength], b[0 : kLength], c[0 : kLength])
  return arrays = (struct Resident){a, b, c};
}

static void expect_on_device(double* values, int index, double expected) {
#pragma omp target update from(values[index : 1])
  EXPECT_EQ(values[index], expected);
}

static void run_triad(double* a, const double* b, const double* c) {
#pragma omp target teams distribute parallel for map(from : a[0 : kLength]) map(to : b[0 : kLength], c[0 : kLength])
  for (int index = 0; index < kLength; ++index) a[index] = b[index] + 3 * c[index];
}

static long triad(long repetitions) {
  const struct Resident arrays = resident();
  for (long repetition = 0; repetition < repetitions; ++repetition) run_triad(arrays.a, arrays.b, arrays.c);
  expect_on_device(arrays.a, kLength - 1, 7);
  return repetitions;
}

static long stencil(long repetitions) {
  double* next = resident().a;
  const double* last = resident().b;
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target teams distribute parallel for
    for (int row = 1; row < kSide - 1; ++row) {
      for (int at = row * kSide + 1; at < (row + 1) * kSide - 1; ++at)
        next[at] = last[at - kSide] + last[at - 1] + last[at + 1] + last[at + kSide];
    }
  }
  expect_on_device(next, kSide + 1, 4);
  return repetitions;
}

static long product(long repetitions) {
  double* result = resident().a;
  const double *left = resident().b, *right = resident().c;
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target teams distribute parallel for collapse(2)
    for (int row = 0; row < kOrder; ++row) {
      for (int column = 0; column < kOrder; ++column) {
        double sum = 0;
        for (int step = 0; step < kOrder; ++step) sum += left[row * kOrder + step] * right[step * kOrder + column];
        result[row * kOrder + column] = sum;
      }
    }
  }
  expect_on_device(result, 0, 2 * kOrder);
  return repetitions;
}

static long mapped_triad(long repetitions) {
  static double *a, *b, *c;
  if (a == NULL) a = array(kLength, 0), b = array(kLength, 1), c = array(kLength, 2);
  for (long repetition = 0; repetition < repetitions; ++repetition) run_triad(a, b, c);
  EXPECT_EQ(a[kLength - 1], 7);
  return repetitions;
}

static long host_loop(long repetitions) {
  const struct Resident arrays = resident();
  for (long repetition = 0; repetition < repetitions; ++repetition) {
    for (int index = 0; index < kLength; ++index) arrays.a[index] = arrays.b[index] + 3 * arrays.c[index];
  }
  EXPECT_EQ(arrays.a[kLength - 1], 7);
  return repetitions;
}

static const struct Row rows[] = {
    {"launch", launch},   {"triad", triad},         {"stencil", stencil},
    {"product", product}, {"mapped", mapped_triad}, {"host", host_loop},
};

BENCH_MAIN(rows)
