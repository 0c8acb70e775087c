// Ready tasks start in order of priority, up to the limit that is set.
// RUN: env OMP_MAX_TASK_PRIORITY=5 %check-everywhere

#include <omp.h>

#include "check.h"

int main(void) {
  EXPECT_EQ(omp_get_max_task_priority(), 5);
  int order = 0;
#pragma omp task priority(1) shared(order)
  --order;
  // Outside any region, nothing else would ever run it.
  EXPECT_EQ(++order, 0);
#pragma omp parallel num_threads(1)
  for (int index = 0; index < 6; ++index) {
    const int priority = "270951"[index] - '0';
#pragma omp task priority(priority)
    order = order * 10 + priority;
  }
  EXPECT_EQ(order, 795210);

  int sum = 0;
#pragma omp parallel
#pragma omp single
#pragma omp taskloop priority(3) grainsize(1) reduction(+ : sum)
  for (int number = 0; number < 100; ++number) sum += number;
  EXPECT_EQ(sum, 4950);
}
