// A region makes do with the threads that can be started, unless it is strict.
// RUN: %clang -fopenmp-version=60 %s -o %t
// RUN: ulimit -v 2000000 && env OMP_STACKSIZE=512M %run %t 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: warning: cannot start another thread with a stack of 536,870,912 bytes
// CHECK: warning: a region needs exactly 20 threads, and only {{[1-4]}} can be had: please
// CHECK: went on
// RUN: env OMP_THREAD_LIMIT=3 not --crash %run %t fatal 2>&1 | FileCheck %s --check-prefix=FATAL
// FATAL: error: a region needs exactly 20 threads, and only 3 can be had

#include <omp.h>

#include "check.h"

int main(int argc, char** argv) {
  (void)argv;
  for (int round = 0; round < 3; ++round) {
    int threads = 0;
    int sum = 0;
#pragma omp parallel for num_threads(20) reduction(+ : sum) reduction(max : threads)
    for (int number = 0; number < 100; ++number) {
      sum += number;
      threads = omp_get_num_threads();
    }
    EXPECT(sum == 4950 && threads < 20);
  }
#if _OPENMP >= 202411
#pragma omp parallel num_threads(strict : 20) severity(warning) message("please")
  EXPECT(omp_get_num_threads() < 20);
  if (argc > 1) {
#pragma omp parallel num_threads(strict : 20)
    exit(0);
  }
#endif
  fprintf(stderr, "went on after %d\n", argc);
}
