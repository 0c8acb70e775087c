// Kernels on the emulator. The same source, built for the cpu device, is the yardstick.

#include "harness.h"
#include "small_map.h"

enum { kLarge = 1 << 23, kCached = 1 << 16, kMillion = 1 << 20, kSide = 1024, kTeamSize = 256 };

/// Three arrays of `kLarge` numbers that stay on the device. The second holds ones and the third twos.
static double* arrays(void) {
  static double* all;
  if (all != NULL) return all;
  double* const fresh = all = malloc(3 * sizeof(double) * kLarge);
#pragma omp target enter data map(alloc : fresh[0 : 3 * kLarge])
#pragma omp target teams distribute parallel for
  for (int index = 0; index < 3 * kLarge; ++index) fresh[index] = (double)(index >= kLarge) + (index >= 2 * kLarge);
  return all;
}

static double fetch(double* array, int index) {
#pragma omp target update from(array[index : 1])
  return array[index];
}

static long triad(long repetitions, int count) {
  double* const a = arrays();
  const double* const b = a + kLarge;
  const double* const c = b + kLarge;
  for (long repetition = 1; repetition <= repetitions; ++repetition) {
#pragma omp target teams distribute parallel for
    for (int index = 0; index < count; ++index) a[index] = b[index] + (double)repetition * c[index];
  }
  EXPECT_EQ(fetch(a, count - 1), 1 + 2 * repetitions);
  return repetitions;
}

static long large_triad(long repetitions) { return triad(repetitions, kLarge); }
static long cached_triad(long repetitions) { return triad(repetitions, kCached); }

static long few_teams(long repetitions) {
  double* const a = arrays();
  const double* const b = a + kLarge;
  for (long repetition = 1; repetition <= repetitions; ++repetition) {
#pragma omp target teams distribute parallel for num_teams(8)
    for (int index = 0; index < kMillion; ++index) a[index] = (double)repetition * b[index];
  }
  EXPECT_EQ(fetch(a, kMillion - 1), repetitions);
  return repetitions;
}

static long stencil(long repetitions) {
  double* const out = arrays();
  const double* const in = out + kLarge;
  for (long repetition = 1; repetition <= repetitions; ++repetition) {
#pragma omp target teams distribute parallel for collapse(2)
    for (int row = 1; row < kSide - 1; ++row) {
      for (int column = 1; column < kSide - 1; ++column) {
        const int at = row * kSide + column;
        out[at] = (double)repetition * (in[at - kSide] + in[at - 1] + in[at + 1] + in[at + kSide]);
      }
    }
  }
  EXPECT_EQ(fetch(out, kSide + 1), 4 * repetitions);
  return repetitions;
}

static long collatz(long repetitions) {
  double* const steps = arrays();
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target teams distribute parallel for
    for (int start = 1; start < kCached; ++start) {
      int count = 0;
      for (long value = start; value != 1; ++count) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
      steps[start] = count;
    }
  }
  EXPECT_EQ(fetch(steps, 27), 111);
  return repetitions;
}

static long dot(long repetitions) {
  const double* const b = arrays() + kLarge;
  const double* const c = b + kLarge;
  for (long repetition = 0; repetition < repetitions; ++repetition) {
    double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int index = 0; index < kLarge; ++index) sum += b[index] * c[index];
    EXPECT_EQ(sum, 2 * kLarge);
  }
  return repetitions;
}

static long million_threads(long repetitions) {
  for (long repetition = 0; repetition < repetitions; ++repetition) {
    double sum = 0;
#pragma omp target teams distribute parallel for num_teams(kMillion / kTeamSize) thread_limit(kTeamSize) \
    reduction(+ : sum)
    for (int index = 0; index < kMillion; ++index) sum += index;
    EXPECT_EQ(sum, (long)kMillion * (kMillion - 1) / 2);
  }
  return repetitions;
}

static const struct Row rows[] = {
    {"triad", large_triad},       {"cached-triad", cached_triad}, {"stencil", stencil},
    {"collatz", collatz},         {"few-teams", few_teams},       {"dot", dot},
    {"million", million_threads}, {"launch", small_map},          {"whole-run", small_map},
};

BENCH_MAIN(rows)
