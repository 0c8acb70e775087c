// With every key for thread-specific data taken, the runtime says so, and does not use someone else's.
// REQUIRES: gcc
// RUN: %gcc %s -o %t && not --crash %run %t 2>&1 | FileCheck %s
// CHECK: error: out of thread-specific keys

#include <omp.h>
#include <pthread.h>

int main(void) {
  for (pthread_key_t key; pthread_key_create(&key, NULL) == 0;) {
  }
#pragma omp parallel num_threads(2)
  omp_set_dynamic(0);
}
