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

int main(void) {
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
