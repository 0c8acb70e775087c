// Running tasks at once must cost neither parallelism, nor progress, nor memory.
// RUN: %clang -O2 %s -o %t.clang && %gcc -O2 %s -o %t.gcc
// RUN: ulimit -s 512 && env OMP_STACKSIZE=512K %run %t.clang && env OMP_STACKSIZE=512K %run %t.gcc

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"

static void await(const atomic_int* counter, int value) {
  while (*counter < value) sched_yield();
}

// They end only once all are running, so each must get a thread.
static void spawn_tasks_that_meet(int count) {
  atomic_int running = 0;
  for (int task = 0; task < count; ++task) {
#pragma omp task shared(running)
    {
      ++running;
      await(&running, count);
    }
  }
#pragma omp taskwait
}

static void long_tasks_spread(int idle_microseconds) {
#pragma omp parallel num_threads(6)
#pragma omp single
  {
    for (int tiny = 0; tiny < 5000; ++tiny) {
#pragma omp task
      EXPECT(omp_get_thread_num() < 6);
    }
#pragma omp taskwait
    usleep(idle_microseconds);
    spawn_tasks_that_meet(6);
#pragma omp task
    spawn_tasks_that_meet(5);
#pragma omp taskwait
    atomic_int running = 0;
#pragma omp taskloop grainsize(1) shared(running)
    for (int task = 0; task < 6; ++task) {
      ++running;
      await(&running, 6);
    }
  }
}

static void spawn_tasks_that_wait_for_creator(int count) {
  atomic_int flag = 0;
  for (int task = 0; task < count; ++task) {
#pragma omp task shared(flag)
    await(&flag, 1);
  }
  flag = 1;
#pragma omp taskwait
}

static void creators_go_on(int threads) {
#pragma omp parallel num_threads(threads)
#pragma omp single
  for (int round = 0; round < 50; ++round) {
    spawn_tasks_that_wait_for_creator(100);
    for (int task = 0; task < 20; ++task) {
#pragma omp task
      spawn_tasks_that_wait_for_creator(2);
    }
#pragma omp taskwait
  }
}

static void later_task_waits_for_earlier(void) {
  atomic_int flag = 0;
#pragma omp parallel num_threads(1)
  {
#pragma omp task
    flag = 1;
#pragma omp task
    await(&flag, 1);
  }
}

static long links;

static void extend_chain(long length) {
  if (++links == length) return;
#pragma omp task
  extend_chain(length);
}

static void chain(int threads, int tasks_in_the_way, long length) {
  links = 0;
#pragma omp parallel num_threads(threads)
#pragma omp single
  {
    for (int task = 0; task < tasks_in_the_way; ++task) {
#pragma omp task
      EXPECT(omp_get_thread_num() < threads);
    }
    extend_chain(length);
  }
  EXPECT_EQ(links, length);
}

int main(void) {
  long_tasks_spread(0);
  long_tasks_spread(20000);
  later_task_waits_for_earlier();
  creators_go_on(1);
  creators_go_on(2);

  chain(2, 0, unless_slowed(10000000));
  chain(1, 1000, unless_slowed(1000000));
  links = 0;
  extend_chain(unless_slowed(1000000));
  EXPECT_EQ(links, unless_slowed(1000000));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  EXPECT(usage.ru_maxrss < 32L * 1024 || is_sanitized());
}
