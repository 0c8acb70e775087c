// Locks, allocators and the routines that programs call often. Every thread makes the calls, and an operation is one
// call, or one pair of calls, of one thread.
#include "harness.h"

#include "spread.h"
#include "tally.h"

static long of_all_threads(long repetitions) { return expect_tallies(repetitions * omp_get_max_threads()); }

/// For calls that the threads can make side by side.
static long of_each_thread(long repetitions) { return of_all_threads(repetitions) / omp_get_max_threads(); }

static long own_lock(long repetitions) {
#pragma omp parallel
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (long round = 0; round < repetitions; ++round) {
      omp_set_lock(&lock);
      ++tally;
      omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
  }
  return of_each_thread(repetitions);
}

static long tested_lock(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
    omp_lock_t lock;
    omp_init_lock(&lock);
    tally += omp_test_lock(&lock) != 0;
    omp_unset_lock(&lock);
    omp_destroy_lock(&lock);
  }
  return of_each_thread(repetitions);
}

static long contend(long repetitions, long steps_inside, long steps_outside) {
  static _Alignas(128) omp_lock_t lock;
  static _Alignas(128) long entries;
  entries = 0;
  omp_init_lock(&lock);
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
    omp_set_lock(&lock);
    entries += (compute(steps_inside), 1);
    omp_unset_lock(&lock);
    compute(steps_outside);
  }
  omp_destroy_lock(&lock);
  EXPECT_EQ(entries, repetitions * omp_get_max_threads());
  return entries;
}

static long shared_lock(long repetitions) { return contend(repetitions, 0, 0); }
static long lock_with_work(long repetitions) { return contend(repetitions, 100, 300); }
static long lock_held_long(long repetitions) { return contend(repetitions, 10000, 10000); }

static void lock_twice(omp_nest_lock_t* lock, long repetitions) {
  for (long round = 0; round < repetitions; ++round) {
    omp_set_nest_lock(lock);
    omp_set_nest_lock(lock);
    ++tally;
    omp_unset_nest_lock(lock);
    omp_unset_nest_lock(lock);
  }
}

static long own_nest_lock(long repetitions) {
#pragma omp parallel
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    lock_twice(&lock, repetitions);
    omp_destroy_nest_lock(&lock);
  }
  return of_each_thread(repetitions);
}

static long shared_nest_lock(long repetitions) {
  static _Alignas(128) omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
#pragma omp parallel
  lock_twice(&lock, repetitions);
  omp_destroy_nest_lock(&lock);
  return of_all_threads(repetitions);
}

static long allocate_with(omp_allocator_handle_t allocator, long repetitions, size_t size) {
  __typeof__(omp_alloc)* allocate = LOOK_UP(omp_alloc);
  __typeof__(omp_free)* release = LOOK_UP(omp_free);
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
    volatile char* block = allocate(size, allocator);
    block[size - 1] = 1;
    tally += block[size - 1];
    release((void*)block, allocator);
  }
  return of_each_thread(repetitions);
}

static long allocate_small(long repetitions) { return allocate_with(omp_default_mem_alloc, repetitions, 48); }
static long allocate_large(long repetitions) { return allocate_with(omp_default_mem_alloc, repetitions, 1 << 20); }

static long allocate_from_pool(long repetitions) {
  const omp_alloctrait_t traits[] = {{omp_atk_alignment, 64}, {omp_atk_pool_size, 1 << 24}};
  const omp_allocator_handle_t pool = LOOK_UP(omp_init_allocator)(omp_default_mem_space, 2, traits);
  const long operations = allocate_with(pool, repetitions, 2000);
  LOOK_UP(omp_destroy_allocator)(pool);
  return operations;
}

/// Through a pointer that the compiler cannot see through, as it would otherwise call some of them only once.
static long ask(int (*volatile routine)(void), long repetitions) {
#pragma omp parallel
  {
    const int answer = routine();
    long same = 0;
    for (long round = 0; round < repetitions; ++round) same += routine() == answer;
    tally += same;
  }
  return of_each_thread(repetitions);
}

static long thread_num(long repetitions) { return ask(omp_get_thread_num, repetitions); }
static long num_threads(long repetitions) { return ask(omp_get_num_threads, repetitions); }
static long max_threads(long repetitions) { return ask(omp_get_max_threads, repetitions); }
static long in_parallel(long repetitions) { return ask(omp_in_parallel, repetitions); }
static long num_procs(long repetitions) { return ask(omp_get_num_procs, repetitions); }

static long set_num_threads(long repetitions) {
  const int threads = omp_get_max_threads();
  for (long round = 0; round < repetitions; ++round) omp_set_num_threads(threads);
  EXPECT_EQ(omp_get_max_threads(), threads);
  return repetitions;
}

static long wtime(long repetitions) {
  const double began = omp_get_wtime();
  for (long round = 0; round < repetitions; ++round) EXPECT(omp_get_wtime() >= began);
  return repetitions;
}

static const struct Row kRows[] = {
    {"own-lock", own_lock},
    {"tested-lock", tested_lock},
    {"shared-lock", shared_lock},
    {"lock-with-work", lock_with_work},
    {"lock-held-long", lock_held_long},
    {"own-nest-lock", own_nest_lock},
    {"shared-nest-lock", shared_nest_lock},
    {"allocate-small", allocate_small},
    {"allocate-large", allocate_large},
    {"allocate-pool", allocate_from_pool},
    {"thread-num", thread_num},
    {"num-threads", num_threads},
    {"max-threads", max_threads},
    {"in-parallel", in_parallel},
    {"num-procs", num_procs},
    {"set-num-threads", set_num_threads},
    {"wtime", wtime},
};

BENCH_MAIN_ON_SPREAD_TEAM(kRows)
