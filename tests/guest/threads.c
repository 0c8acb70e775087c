// What becomes of workers: they are reused, they rest, they take the floating-point mode, and they can be let go.
// RUN: %clang -D_GNU_SOURCE %s -lm -o %t.clang && %gcc -D_GNU_SOURCE %s -lm -o %t.gcc
// RUN: %run %t.clang && %run %t.gcc
// RUN: env OMP_WAIT_POLICY=active %run %t.gcc pause

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "Inputs/guest.h"

static atomic_int workers_ever;
// Larger than a worker's stack.
static _Thread_local volatile char is_counted[9 << 20];

static void count_workers(int threads) {
#pragma omp parallel num_threads(threads)
  if (omp_get_thread_num() > 0 && !is_counted[0]) {
    is_counted[0] = 1;
    ++workers_ever;
  }
}

static void* visit(void* unused) {
  count_workers(4);
  return unused;
}

static void workers_are_reused(void) {
  for (int round = 0; round < 30; ++round) count_workers(1 + round * 7 % 6);
  EXPECT_EQ(workers_ever, 5);

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 16 << 20);
  for (int round = 0; round < 30; ++round) {
    pthread_t visitor;
    EXPECT_EQ(pthread_create(&visitor, &attributes, visit, NULL), 0);
    pthread_join(visitor, NULL);
  }
  // One crew of three would do, unless the machine stalls for so long that it is let go.
  EXPECT(workers_ever <= 5 + 3 * 3);
}

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

// Spinning workers would never let a tenth of a second pass with next to no processor time.
static void await_rest(void) {
  for (double before = -1; processor_seconds() - before > 0.001; usleep(100000)) before = processor_seconds();
}

static void workers_take_the_floating_point_mode(void) {
  for (int round = 0; round < 4; ++round) {
    const int mode = round % 2 == 0 ? FE_UPWARD : FE_TONEAREST;
    fesetround(mode);
#pragma omp parallel num_threads(3)
    {
      volatile double tiny = 1e-30;
      EXPECT_EQ(fegetround(), mode);
      EXPECT_EQ(1 + tiny > 1, mode == FE_UPWARD);
      if (omp_get_thread_num() == 1) fesetround(FE_DOWNWARD);
    }
  }
}

static void pausing(void) {
  count_workers(4);
  const int workers = workers_ever;
  EXPECT_EQ(omp_pause_resource_all(omp_pause_soft), 0);
  await_rest();
  count_workers(4);
  EXPECT_EQ(workers_ever, workers);
#pragma omp parallel num_threads(2)
  EXPECT(omp_pause_resource_all(omp_pause_hard) != 0);
  EXPECT_EQ(omp_pause_resource(omp_pause_hard, omp_get_initial_device()), 0);
  while (process_status("Threads:") > 1) usleep(1000);
  use_openmp(3);
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc == 1) {
    workers_are_reused();
    await_rest();
    workers_take_the_floating_point_mode();
  }
  pausing();
}
