// The runtime's handler for kernels' faults stands in front of the profiler's, and the program must still die.
// REQUIRES: clang
// RUN: %heddle cc --offload=cpu %s -o %t
// RUN: %heddle profile -o %t.json -- %t; test $? = 139
// RUN: grep -q kernel %t.json

#include <sys/mman.h>

int main(void) {
  int value = 0;
#pragma omp target map(tofrom : value)
  ++value;
  *(volatile int*)mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = value;
}
