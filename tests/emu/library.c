// printf, malloc and variadic functions; and what happens when the device code calls something that no GPU has.
// RUN: %emu-cc -O2 -Wno-format %s -o %t && %run %t | FileCheck %s --match-full-lines --strict-whitespace
// RUN: %emu-cc -DCALL_HOST %s -o %t.host && { ! %run %t.host; } 2>&1 | FileCheck %s --check-prefix=HOST
#include <stdarg.h>
#include <unistd.h>

#include "check.h"

#pragma omp begin declare target
__attribute__((noinline)) static double weigh(int pairs, ...) {
  va_list arguments;
  va_start(arguments, pairs);
  double sum = 0;
  while (pairs-- > 0) {
    const int weight = va_arg(arguments, int);
    sum += weight * va_arg(arguments, double);
  }
  va_end(arguments);
  return sum;
}
#pragma omp end declare target

int main(void) {
#ifdef CALL_HOST
  // HOST: the device code uses 'getpid', which nothing defines for the GPU
#pragma omp target
  getpid();
#endif

  //      CHECK:before
  // CHECK-NEXT:-3 -5000000000 x 0.25 ff text
  // CHECK-NEXT:[  7] [7  ] [ab] [abc] [1.50e+00] [44] [0x10] 100%
  // CHECK-NEXT:%n 9 %
  // CHECK-NEXT:after 3
  int used = 0;
  printf("before\n");
#pragma omp target map(used)
  {
    printf("%d %lld %c %.2f %zx %s\n", -3, -5000000000LL, 'x', 0.25F, (size_t)255, "text");
    printf("[%*d] [%*d] [%.*s] [%.*s] [%.2e] [%hhd] [%p] 100%%\n", 3, 7, -3, 7, 2, "abc", -1, "abc", 1.5, 300,
           (void*)16);
    printf("%n %d %", 9);
    used = printf("%s%s%c", "", "", '\n');
  }
  printf("after %d\n", used);

  enum { kBlocks = 1000 };
  int* blocks[kBlocks];
#pragma omp target teams distribute parallel for map(from : blocks)
  for (int index = 0; index < kBlocks; ++index) {
    blocks[index] = malloc(sizeof(int));
    *blocks[index] = index;
  }
  double sum = 0;
#pragma omp target teams distribute parallel for map(to : blocks) reduction(+ : sum)
  for (int index = 0; index < kBlocks; ++index) {
    sum += weigh(2, *blocks[index], 0.5, 3, 1.5 * index);
    free(blocks[index]);
  }
  EXPECT_EQ(sum, 5 * kBlocks * (kBlocks - 1) / 2);
}
