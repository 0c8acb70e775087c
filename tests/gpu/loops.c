// Every schedule runs each iteration once, on the team and thread that it should.
// RUN: %check-on-emu -O0
// RUN: %check-on-emu -O2

#include <limits.h>

#include "shapes.h"

enum { kMost = 1500 };
static const int kLengths[] = {0, 1, 33, kMost};
static const int kFewLimits[] = {1, 31, 33, 128};

static int visits[kMost], owners[kMost];

static void expect_visits(int length, int times) {
  for (int i = 0; i < kMost; ++i) {
    EXPECT_EQ(visits[i], i < length ? times : 0);
    visits[i] = 0;
  }
}

static void combined_loops(int length, int limit) {
  int last = -1;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(limit) lastprivate(last) map(visits, last)
  for (int i = 0; i < length; ++i) last = i, ++visits[i];
  if (length > 0) EXPECT_EQ(last, length - 1);
#pragma omp target teams distribute parallel for schedule(dynamic, 2) thread_limit(limit) lastprivate(last) \
    map(visits, last)
  for (unsigned long i = length; i > 0; --i) last = (int)i, ++visits[i - 1];
  if (length > 0) EXPECT_EQ(last, 1);
#pragma omp target teams distribute parallel for collapse(2) schedule(static) map(visits)
  for (long i = 0; i < length; ++i)
    for (int j = 0; j < 3; ++j)
      if (j == 1) ++visits[i];
#pragma omp target teams distribute num_teams(7) map(visits)
  for (unsigned i = 0; i < (unsigned)length; ++i) ++visits[i];
  expect_visits(length, 4);

  // A chunk that happens to equal the team's size is still the program's choice.
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(limit) dist_schedule(static, limit) \
    map(owners)
  for (int i = 0; i < length; ++i) owners[i] = omp_get_team_num();
  for (int i = 0; i < length; ++i) EXPECT_EQ(owners[i], i / limit % 3);
}

static void loops_in_one_region(int length, int limit) {
  int last = -1;
#pragma omp target parallel num_threads(limit) map(visits, owners, last)
  {
#pragma omp for schedule(static, 5)
    for (int i = 0; i < length; ++i) owners[i] = omp_get_thread_num();
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < length; ++i)
#pragma omp atomic
      ++visits[i];
#pragma omp for schedule(guided, 3) lastprivate(last)
    for (int i = 0; i < length; ++i) {
      last = i;
#pragma omp parallel for schedule(dynamic)
      for (int j = 0; j < 2; ++j)
#pragma omp atomic
        ++visits[i];
    }
    omp_set_schedule(omp_sched_static, 0);
#pragma omp for schedule(runtime)
    for (long i = 0; i < length; ++i) ++visits[i];
  }
  expect_visits(length, 4);
  if (length > 0) EXPECT_EQ(last, length - 1);
  for (int i = 0; i < length; ++i) EXPECT_EQ(owners[i], i / 5 % limit);
}

static void ordered_loops(int limit) {
  enum { kLength = 150, kSide = 12 };
  int count = 0, grid[kSide][kSide];
#pragma omp target parallel num_threads(limit) map(count, owners) map(from : grid)
  {
#pragma omp for ordered schedule(dynamic, 2)
    for (int i = 0; i < kLength; ++i) {
      if (i % 3 == 0) {
#pragma omp ordered
        owners[count++] = i / 3;
      }
    }
#pragma omp for ordered
    for (int i = kLength / 3; i < kLength; ++i) {
#pragma omp ordered
      owners[count++] = i;
    }
#pragma omp for ordered(2)
    for (int i = 0; i < kSide; ++i) {
      for (int j = 0; j < kSide; ++j) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
        grid[i][j] = i == 0 || j == 0 ? 1 : grid[i - 1][j] + grid[i][j - 1];
#pragma omp ordered depend(source)
      }
    }
  }
  EXPECT_EQ(count, kLength);
  for (int i = 0; i < kLength; ++i) EXPECT_EQ(owners[i], i);
  EXPECT_EQ(grid[kSide - 1][kSide - 1], 705432);  // 22 choose 11
}

/// The step to a team's next chunk must not overflow the counter. Only the optimiser makes this many iterations quick.
static void nearly_the_largest_loop(int length) {
#ifdef __OPTIMIZE__
  long count = 0;
#pragma omp target teams distribute num_teams(5) dist_schedule(static, 1 << 29) reduction(+ : count)
  for (int i = 0; i < length; ++i) ++count;
  EXPECT_EQ(count, length);
#endif
}

int main(void) {
  expect_device();
  FOR_EACH(limit, kFewLimits) {
    FOR_EACH(length, kLengths) {
      combined_loops(length, limit);
      loops_in_one_region(length, limit);
    }
    ordered_loops(limit);
  }
  nearly_the_largest_loop(INT_MAX - 7);
}
