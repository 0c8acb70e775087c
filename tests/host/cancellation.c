// Cancelling each kind of construct, and going on afterwards.
// RUN: env OMP_CANCELLATION=true %check-everywhere
// RUN: env OMP_CANCELLATION=true OMP_NUM_THREADS=11 %run %t.clang-22

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "check.h"

static void team_still_works(void) {
  int sum = 0;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic) reduction(+ : sum)
    for (int number = 0; number < 100; ++number) {
#pragma omp cancel for if (number < 0)
      sum += number;
    }
#pragma omp single
    ++sum;
  }
  EXPECT_EQ(sum, 4951);
}

// The others run ahead through more loops than the team has slots for, and then wait at a barrier.
static void cancel_region(int canceller) {
  int passed = 0;
  atomic_int iterations = 0;
#pragma omp parallel
  {
    if (omp_get_thread_num() == canceller % omp_get_num_threads()) {
      for (int delay = 0; delay < canceller; ++delay) sched_yield();
#pragma omp cancel parallel
    }
    for (int loop = 0; loop < 40; ++loop) {
#pragma omp for schedule(dynamic) nowait
      for (int number = 0; number < 50; ++number) ++iterations;
    }
#pragma omp barrier
    passed = 1;
  }
  EXPECT(passed == 0 && iterations <= 40 * 50);
}

static void cancel_loop(void) {
  atomic_int after = 0;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (long number = 0; number < 1L << 50; ++number) {
#pragma omp cancel for if (number == 0)
#pragma omp cancellation point for
    }
    ++after;
  }
  EXPECT_EQ(after, omp_get_max_threads());
}

static void cancel_taskgroup(void) {
  int first = 0;
  atomic_int ran = 0;
#pragma omp parallel
#pragma omp single
  {
#pragma omp taskgroup
    {
#pragma omp task depend(out : first) shared(first)
      {
        first = 1;
#pragma omp cancel taskgroup
        first = 2;
      }
      omp_event_handle_t event;
#pragma omp task depend(in : first) detach(event)
      omp_fulfill_event(event);
      for (int task = 0; task < 100; ++task) {
#pragma omp task depend(in : first)
        ++ran;
      }
    }
#pragma omp task
    ran += 1000;
  }
  EXPECT(first == 1 && ran == 1000);
}

int main(void) {
  EXPECT(omp_get_cancellation());
  for (int round = 0; round < 12; ++round) {
    cancel_region(round);
    team_still_works();
    cancel_loop();
    team_still_works();
    cancel_taskgroup();
  }
}
