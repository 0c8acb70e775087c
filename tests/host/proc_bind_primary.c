// The clause overrides the setting.
// RUN: env OMP_PLACES=threads OMP_PROC_BIND=spread %check-everywhere

#include <omp.h>

#include "check.h"

int main(void) {
#pragma omp parallel proc_bind(primary)
  EXPECT_EQ(omp_get_place_num(), 0);
}
