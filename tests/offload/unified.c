// RUN: %offload-cc -O1 %s -o %t && %direct %t

#include <omp.h>

#include "check.h"

#pragma omp requires unified_shared_memory

int global = 1;
#pragma omp declare target(global)

int main(void) {
  int array[2] = {1, 2};
  struct {
    int* pointer;
  } holder = {array};
  global = 10;
#pragma omp target map(present, to : array) map(to : holder)
  array[0] = holder.pointer[1] + global++;
  EXPECT_EQ(array[0], 12);
  EXPECT_EQ(global, 11);
  EXPECT(!omp_target_is_present(array, 0));
  EXPECT(omp_get_mapped_ptr(array, 0) == array && omp_target_is_accessible(array, sizeof array, 0));

#pragma omp target data map(close, tofrom : array)
  {
#pragma omp target
    array[1] = 7;
    EXPECT_EQ(array[1], 2);
  }
  EXPECT_EQ(array[1], 7);
}
