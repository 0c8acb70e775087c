// Kernels for diagnostics.sh, which checks what Heddle prints about them.
// RUN: %heddle cc --offload=gpu -O2 -I%S/../support %s -o %t
// RUN: bash %S/diagnostics.sh %build-dir/bin/heddle emu %t

#include <assert.h>
#include <string.h>

#include "shapes.h"

static void generic(int zero) {
  int count = 0;
#pragma omp target teams num_teams(2) thread_limit(34) map(count)
  {
    stay_generic(zero);
#pragma omp parallel num_threads(2)
#pragma omp critical
    ++count;
  }
  EXPECT_EQ(count, 4);
}

static void spmd(void) {
  int squares[8];
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(4) map(from : squares)
  for (int i = 0; i < 8; ++i) squares[i] = i * i;
  EXPECT_EQ(squares[7], 49);
}

static void allocate(size_t size) {
#pragma omp target
  {
#pragma omp task
    omp_free(omp_alloc(size, omp_default_mem_alloc), omp_default_mem_alloc);
  }
}

static void print(int number) {
#pragma omp target
  printf("device says %d, %.2f and %s\n", number, 0.5, "text");
}

static void fail_assertion(int bad_thread) {
#pragma omp target parallel num_threads(64)
  assert(omp_get_thread_num() != bad_thread && "{d} stays text");
}

static void unset_free_lock(void) {
#pragma omp target
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_unset_lock(&lock);
  }
}

static void write_to(int* address) {
#pragma omp target is_device_ptr(address)
  *address = 1;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "generic") == 0) generic(argc);
    if (strcmp(argv[i], "spmd") == 0) spmd();
    if (strcmp(argv[i], "allocate") == 0) allocate(((size_t)1 << 46) + 5);
    if (strcmp(argv[i], "print") == 0) print(42);
    if (strcmp(argv[i], "assert") == 0) fail_assertion(37);
    if (strcmp(argv[i], "lock") == 0) unset_free_lock();
    if (strcmp(argv[i], "fault") == 0) write_to((int*)16);
  }
}
