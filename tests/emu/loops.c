// Kernels that never block run as one loop over threads, with vectors when no thread repeats. Each iteration must still
// run exactly once, on the thread that a GPU would give it to.
// RUN: %emu-cc -O2 %s -o %t && %run %t
#include <omp.h>

#include "check.h"

enum { kMost = 1100, kThreads = 64 };

static int visits[kMost + 1];
static int owners[kMost + 1];

static void expect_one_visit_each(int count) {
  for (int index = 0; index <= kMost; ++index) {
    EXPECT_EQ(visits[index], index < count);
    if (index < count) EXPECT_EQ(owners[index], index % kThreads);
    visits[index] = 0;
  }
}

/// A kernel that cannot tell its threads apart runs on one of each team. Each of these can, but for the first two.
static void kernels_that_see_their_shape(int count) {
  int seen[kMost] = {0}, total = 0, carried = 0, history[2] = {0};
#pragma omp target teams distribute parallel for
  for (int index = 0; index < count; ++index) seen[index] += index;
#pragma omp target teams distribute
  for (int row = 0; row < count / 8; ++row) {
#pragma omp parallel for
    for (int column = 0; column < 8; ++column) seen[row * 8 + column] -= row * 8 + column;
  }
  for (int index = 0; index < count; ++index) EXPECT_EQ(seen[index], 0);

#pragma omp target parallel for thread_limit(kThreads) schedule(static, 1) firstprivate(carried)
  for (int index = 0; index < count; ++index) seen[index] = carried++;
  for (int index = 0; index < count; ++index) EXPECT_EQ(seen[index], index / kThreads);

#pragma omp target parallel for thread_limit(kThreads) schedule(static, 1) firstprivate(history)
  for (int index = 0; index < count; ++index) seen[index] = history[index % 2]++;
  for (int index = 0; index < count; ++index) EXPECT_EQ(seen[index], index / kThreads);

#pragma omp target parallel thread_limit(kThreads) map(total)
  {
#pragma omp atomic
    ++total;
#pragma omp for nowait
    for (int index = 0; index < count; ++index) seen[index] = 0;
  }
  EXPECT_EQ(total, kThreads);

#pragma omp target teams num_teams(5000) thread_limit(2)
#pragma omp parallel for
  for (int index = 0; index < 3; ++index) {
#pragma omp atomic
    ++seen[index];
  }
  EXPECT_EQ(seen[2], 5000);
}

int main(void) {
  kernels_that_see_their_shape(1000);
  for (int count = 0; count <= kMost; count += count < 200 ? 1 : 89) {
    // With four teams, some threads start to repeat at 257 iterations.
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(kThreads) dist_schedule(static, kThreads)
    for (int index = 0; index < count; ++index) {
      ++visits[index];
      owners[index] = omp_get_thread_num();
    }
    expect_one_visit_each(count);

    // Only the last iteration repeats the inner loop, and the divisor is zero when there is no iteration.
    int totals[kMost] = {0};
#pragma omp target teams distribute parallel for
    for (int index = 0; index < count; ++index) {
      for (int round = 0; round <= (index + 1) / count; ++round) totals[index] = 3 * totals[index] + 1;
    }
    for (int index = 0; index < count; ++index) EXPECT_EQ(totals[index], index == count - 1 ? 4 : 1);
  }
}
