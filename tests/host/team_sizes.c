// The settings that shape nested teams.
// RUN: %clang %s -o %t.clang && %gcc %s -o %t.gcc
// RUN: env OMP_NUM_THREADS=2,3,4 %run %t.clang | FileCheck %s --check-prefix=LIST
// RUN: env OMP_NUM_THREADS=2,3,4 %run %t.gcc | FileCheck %s --check-prefix=LIST
// RUN: env OMP_NUM_THREADS=2,3 OMP_MAX_ACTIVE_LEVELS=2 %run %t.gcc | FileCheck %s --check-prefix=TWO-LEVELS
// RUN: env OMP_NUM_THREADS=3,5,5 OMP_THREAD_LIMIT=5 %run %t.clang | FileCheck %s --check-prefix=LIMIT
// LIST: 2 3 4 2 3 4
// TWO-LEVELS: 2 3 1 2 3 1
// LIMIT: 3 3 1 3 3 1

#include <omp.h>
#include <stdio.h>

static void descend(int levels) {
  if (levels == 0) return;
#pragma omp parallel
  if (omp_get_thread_num() == omp_get_num_threads() - 1) {
    printf("%d ", omp_get_num_threads());
    descend(levels - 1);
  }
}

int main(void) {
  descend(3);
  descend(3);
}
