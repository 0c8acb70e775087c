#include "guest.h"

void work(void) { use_openmp(3); }

/// A loop for whichever team calls it.
void add_up(int* sum, int level) {
  EXPECT_EQ(omp_get_level(), level);
#pragma omp for schedule(dynamic)
  for (int number = 0; number < 100; ++number) {
#pragma omp atomic
    *sum += number;
  }
}
