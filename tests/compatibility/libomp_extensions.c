// The routines that only libomp has: kmp_*, the library atomics, and the calls of other compilers.
// REQUIRES: clang
// RUN: %clang -O1 %s -o %t -L%build-dir/lib/heddle/aliases && %run %t

#define _GNU_SOURCE
#include <complex.h>
#include <limits.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "check.h"

#define ATOMIC(Result, name, ...) Result __kmpc_atomic_##name(void*, int, __VA_ARGS__)
ATOMIC(void, fixed2_add, int16_t*, int16_t);
ATOMIC(void, fixed4_mul_float8, int*, double);
ATOMIC(int, fixed4_sub_cpt_rev, int*, int, int);
ATOMIC(unsigned, fixed4u_shr_cpt, unsigned*, unsigned, int);
ATOMIC(double, float8_max_cpt, double*, double, int);
ATOMIC(void, float10_add, long double*, long double);
ATOMIC(void, cmplx4_mul_cpt, float complex*, float complex, float complex*, int);
ATOMIC(void, cmplx8_add, double complex*, double complex);
ATOMIC(bool, bool_8_cas_cpt, int64_t*, int64_t, int64_t, int64_t*);
ATOMIC(void, 4, void*, void*, void (*)(void*, void*, void*));

static void add_ints(void* sum, void* left, void* right) { *(int*)sum = *(int*)left + *(int*)right; }

static void atomics_lose_no_update(void) {
  int16_t small = 0;
  int opaque = 0, one = 1;
  long double wide = 0;
  double complex pair = 0;
#pragma omp parallel for num_threads(4)
  for (int step = 0; step < 100000; ++step) {
    __kmpc_atomic_fixed2_add(NULL, 0, &small, 1);
    __kmpc_atomic_4(NULL, 0, &opaque, &one, add_ints);
    __kmpc_atomic_float10_add(NULL, 0, &wide, 1);
    __kmpc_atomic_cmplx8_add(NULL, 0, &pair, 1 - I);
  }
  EXPECT_EQ(small, (int16_t)100000);
  EXPECT_EQ(opaque, 100000);
  EXPECT_EQ(wide, 100000);
  EXPECT(pair == 100000 * (1 - I));
}

static void atomics_capture_and_convert(void) {
  int number = 3;
  EXPECT_EQ(__kmpc_atomic_fixed4_sub_cpt_rev(NULL, 0, &number, 10, 0), 3);
  EXPECT_EQ(__kmpc_atomic_fixed4_sub_cpt_rev(NULL, 0, &number, 17, 1), 10);
  __kmpc_atomic_fixed4_mul_float8(NULL, 0, &number, 2.5);
  EXPECT_EQ(number, 25);
  unsigned bits = 0x80000000;
  EXPECT_EQ(__kmpc_atomic_fixed4u_shr_cpt(NULL, 0, &bits, 31, 1), 1);
  double most = 2;
  EXPECT_EQ(__kmpc_atomic_float8_max_cpt(NULL, 0, &most, 1, 1), 2);
  float complex unit = I, product = 0;
  __kmpc_atomic_cmplx4_mul_cpt(NULL, 0, &unit, I, &product, 1);
  EXPECT(product == -1);
  int64_t word = 5, seen = 0;
  EXPECT(!__kmpc_atomic_bool_8_cas_cpt(NULL, 0, &word, 4, 9, &seen) && seen == 5 && word == 5);
}

static int team_size(void) {
  int size = 0;
#pragma omp parallel reduction(+ : size)
  ++size;
  return size;
}

static void settings_take_effect(void) {
  kmp_set_stacksize_s(40 << 20);
  kmp_set_defaults("OMP_NUM_THREADS=3 | KMP_BLOCKTIME=7");
  EXPECT_EQ(kmp_get_blocktime(), 7);
  EXPECT_EQ(kmp_get_stacksize(), 40 << 20);
#pragma omp parallel
  if (omp_get_thread_num() == 2) {
    pthread_attr_t attributes;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstacksize(&attributes, &size);
    EXPECT(size >= 40 << 20);
  }
  kmp_set_defaults("OMP_NUM_THREADS=2");
  EXPECT_EQ(team_size(), 2);

  kmp_set_library_serial();
  EXPECT_EQ(kmp_get_library(), 1);
  EXPECT_EQ(team_size(), 1);
  kmp_set_library_turnaround();
  EXPECT_EQ(kmp_get_blocktime(), INT_MAX);
  EXPECT_EQ(team_size(), 2);
  kmp_set_library_throughput();
  EXPECT_EQ(kmp_get_library(), 3);
}

int __kmpc_barrier_master(void*, int);
void __kmpc_end_barrier_master(void*, int);
void __kmpc_push_num_threads(void*, int, int);
void __kmpc_pop_num_threads(void*, int);
void __kmpc_init_lock(void*, int, omp_lock_t*);
int __kmpc_test_lock(void*, int, omp_lock_t*);
int kmp_get_num_known_threads(void);

static void calls_of_other_compilers_work(void) {
  __kmpc_push_num_threads(NULL, 0, 5);
  __kmpc_pop_num_threads(NULL, 0);
  EXPECT_EQ(team_size(), 2);

  omp_lock_t lock;
  __kmpc_init_lock(NULL, 0, &lock);
  int winners = 0, seen_by_primary = 0;
#pragma omp parallel num_threads(4)
  {
#pragma omp atomic
    winners += __kmpc_test_lock(NULL, 0, &lock);
    if (__kmpc_barrier_master(NULL, 0)) {
      sched_yield();
      seen_by_primary = winners;
      __kmpc_end_barrier_master(NULL, 0);
    }
    EXPECT_EQ(seen_by_primary, 1);
    EXPECT(kmp_get_num_known_threads() >= 4);
  }
}

static void masks_bind_the_thread(void) {
  kmp_affinity_mask_t mask;
  kmp_create_affinity_mask(&mask);
  const int processor = sched_getcpu();
  EXPECT_EQ(kmp_set_affinity_mask_proc(kmp_get_affinity_max_proc(), &mask), -1);
  EXPECT_EQ(kmp_set_affinity_mask_proc(processor, &mask), 0);
  EXPECT_EQ(kmp_set_affinity(&mask), 0);
  cpu_set_t actual;
  sched_getaffinity(0, sizeof actual, &actual);
  EXPECT(CPU_COUNT(&actual) == 1 && CPU_ISSET(processor, &actual));

  EXPECT_EQ(kmp_unset_affinity_mask_proc(processor, &mask), 0);
  EXPECT_EQ(kmp_get_affinity_mask_proc(processor, &mask), 0);
  EXPECT_EQ(kmp_get_affinity(&mask), 0);
  EXPECT_EQ(kmp_get_affinity_mask_proc(processor, &mask), 1);
  kmp_destroy_affinity_mask(&mask);
}

static void memory_is_aligned_and_moves(void) {
  char* memory = kmp_aligned_malloc(10, 512);
  EXPECT(memory && (uintptr_t)memory % 512 == 0);
  memory[9] = 'x';
  memory = kmp_realloc(memory, 1 << 20);
  EXPECT_EQ(memory[9], 'x');
  kmp_free(memory);
  EXPECT(!kmp_aligned_malloc(10, 48));
}

int main(void) {
  settings_take_effect();
  calls_of_other_compilers_work();
  atomics_lose_no_update();
  atomics_capture_and_convert();
  memory_is_aligned_and_moves();
  masks_bind_the_thread();
}
