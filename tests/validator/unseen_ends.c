// Constructs at whose end a compiler makes no call still end in the right place.
// RUN: env OMP_CANCELLATION=true %check-everywhere
#include "check.h"

static _Atomic int runs;

static void cancelled_loop(void) {
#pragma omp for schedule(dynamic)
  for (int index = 0; index < 100; ++index) {
#pragma omp cancel for
  }
}

int main(void) {
#pragma omp parallel
  {
#pragma omp taskgroup
    {
#pragma omp single nowait
      ++runs;
    }
#pragma omp single nowait
    ++runs;
#pragma omp taskgroup
    {
#pragma omp single
#pragma omp taskgroup
      ++runs;
    }
    cancelled_loop();
  }
  EXPECT_EQ(runs, 3);
}
