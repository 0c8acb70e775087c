// With LLVM's Archer, ThreadSanitizer finds a planted race and nothing else.
// REQUIRES: archer
// RUN: %clang -g -O1 -fsanitize=thread %s -o %t
// DEFINE: %{archer} = env OMP_TOOL_LIBRARIES=%archer TSAN_OPTIONS=ignore_noninstrumented_modules=1
// RUN: %{archer} OMP_NUM_THREADS=3 %run %t && %{archer} OMP_NUM_THREADS=11 %run %t
// RUN: not %{archer} OMP_NUM_THREADS=2 %run %t race 2>&1 | FileCheck %s

#include <omp.h>

#include "check.h"

static int cells[64];

static long fibonacci(int n) {
  if (n < 2) return n;
  long a = 0;
  long b = 0;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

int main(int argc, char** argv) {
  (void)argv;
  long sum = 0;
  long guarded = 0;
  for (int round = 0; round < 3; ++round) {
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
      for (int cell = 0; cell < 64; ++cell) cells[cell] = cell;
#pragma omp for reduction(+ : sum)
      for (int cell = 0; cell < 64; ++cell) sum += cells[63 - cell];
#pragma omp critical
      ++guarded;
#pragma omp single
      {
        for (int cell = 1; cell < 64; ++cell) {
#pragma omp task depend(in : cells[cell - 1]) depend(inout : cells[cell])
          cells[cell] += cells[cell - 1];
        }
        EXPECT_EQ(fibonacci(14), 377);
      }
      EXPECT_EQ(cells[63], 2016);
      // CHECK: WARNING: ThreadSanitizer: data race
      // CHECK: archer.c:[[@LINE+1]]
      if (argc > 1) cells[0] = omp_get_thread_num();
    }
  }
  EXPECT(sum == 3L * 2016 && guarded == 3L * omp_get_max_threads());
}
