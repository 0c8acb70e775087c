// Reductions across lanes, warps and teams, and in launches that overlap.
// RUN: %check-on-emu -O0 -pthread
// RUN: %check-on-emu -O2 -pthread

#include <pthread.h>

#include "shapes.h"

struct Range {
  short least;
  double most;
};

#pragma omp declare reduction(                                                                              \
        widen : struct Range : omp_out.least = omp_in.least < omp_out.least ? omp_in.least : omp_out.least, \
            omp_out.most = omp_in.most > omp_out.most ? omp_in.most : omp_out.most)                         \
    initializer(omp_priv = {30000, -1})

static long triangle(long length) { return length * (length - 1) / 2; }

static long sum_below(int length, int teams, int limit) {
  long sum = 0;
  int granted = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(limit) reduction(+ : sum) map(granted)
  for (int i = 0; i < length; ++i) {
    sum += i;
    if (i == 0) granted = omp_get_num_teams();
  }
  EXPECT_EQ(granted, teams);
  return sum;
}

static void several_variables(int limit) {
  enum { kLength = 2100 };
  struct Range range = {30000, -1};
  unsigned char parity = 0;
  int bins[5] = {0};
#pragma omp target teams distribute parallel for thread_limit(limit) reduction(widen : range) reduction(^ : parity) \
    reduction(+ : bins)
  for (int i = 0; i < kLength; ++i) {
    if (i + 7 < range.least) range.least = (short)(i + 7);
    if (i > range.most) range.most = i;
    parity ^= i == 1234 ? 5 : 0;
    ++bins[i % 5];
  }
  EXPECT(range.least == 7 && range.most == kLength - 1 && parity == 5);
  for (int bin = 0; bin < 5; ++bin) EXPECT_EQ(bins[bin], kLength / 5);
}

static void generic_kernel(int limit) {
  long total = 100;
#pragma omp target teams num_teams(3) thread_limit(limit) reduction(+ : total)
  {
    stay_generic(limit);
    for (int threads = 5; threads < 2000; threads *= 9) {
      long sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
      for (int i = 0; i < 1200; ++i) sum += i;
      total += sum;
    }
  }
  EXPECT_EQ(total, 100 + 3L * 3 * triangle(1200));
}

static void one_value_for_each_team(int limit) {
  int rows = 0, threads = 0;
  long total = 0;
#pragma omp target teams distribute thread_limit(limit) reduction(+ : rows, total)
  for (int row = 0; row < 6; ++row) {
    ++rows;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 100; ++i) total += i;
  }
  EXPECT_EQ(rows, 6);
  EXPECT_EQ(total, 6 * triangle(100));

#pragma omp target teams num_teams(4) thread_limit(limit) reduction(+ : threads)
#pragma omp parallel
#pragma omp atomic
  ++threads;
  expect_team_size(threads / 4, limit);
  EXPECT_EQ(threads % 4, 0);
}

static float harmonic(int length) {
  float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 1; i <= length; ++i) sum += 1.0F / (float)i;
  return sum;
}

static void* launch_repeatedly(void* seed) {
  for (int round = 0; round < 20; ++round) {
    const int length = 3000 + 100 * round + (int)(long)seed;
    EXPECT_EQ(sum_below(length, 2 + 3 * round, 33), triangle(length));
  }
  return NULL;
}

int main(void) {
  expect_device();
  FOR_EACH(limit, kThreadLimits) {
    EXPECT_EQ(sum_below(5000, 1, limit), triangle(5000));
    EXPECT_EQ(sum_below(5000, 7, limit), triangle(5000));
    EXPECT_EQ(sum_below(3, 35, limit), 3);
    several_variables(limit);
    generic_kernel(limit);
    one_value_for_each_team(limit);
  }
  EXPECT_EQ(sum_below(100000, 3000, 5), triangle(100000));

  const float first = harmonic(100000);
  EXPECT(first > 12.089F && first < 12.091F);
  for (int run = 0; run < 5; ++run) EXPECT(harmonic(100000) == first);

  pthread_t threads[4];
  for (long i = 0; i < 4; ++i) EXPECT_EQ(pthread_create(&threads[i], NULL, launch_repeatedly, (void*)i), 0);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}
