// Code from both compilers shares one team, one nesting state and one pool.
// RUN: %clang -shared -fPIC %S/Inputs/plugin.c -o %t.clang.so && %gcc %s %t.clang.so -o %t.gcc && %run %t.gcc
// RUN: %gcc -shared -fPIC %S/Inputs/plugin.c -o %t.gcc.so && %clang %s %t.gcc.so -o %t.clang && %run %t.clang

#include "Inputs/guest.h"

void work(void);
void add_up(int* sum, int level);

int main(void) {
  int sum = 0;
#pragma omp parallel num_threads(3)
  add_up(&sum, 1);
  EXPECT_EQ(sum, 4950);
  work();
  EXPECT_EQ(process_status("Threads:"), 3);
}
