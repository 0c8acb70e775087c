// A producer that runs far ahead is held back, but never for ever.
// RUN: %clang -O2 %s -o %t.clang && %gcc -O2 %s -o %t.gcc && %run %t.clang && %run %t.gcc

#include <stdatomic.h>
#include <unistd.h>

#include "Inputs/guest.h"

static long counter;
// Never touched, so it takes no memory.
static char addresses[10000000];

static void spawn_chain(long length) {
  for (long task = 0; task < length; ++task) {
#pragma omp task depend(inout : counter) depend(out : addresses[task])
    EXPECT_EQ(counter++, task);
  }
}

// An event that no other task waits for is no reason to let the producer go.
static void behind_a_slow_task(long length) {
  omp_event_handle_t unrelated;
#pragma omp task detach(unrelated)
  usleep(1);
#pragma omp task depend(out : counter)
  usleep(500000);
  spawn_chain(length);
  omp_fulfill_event(unrelated);
}

static void behind_an_event(long length) {
  omp_event_handle_t event;
#pragma omp task depend(out : counter) detach(event)
  EXPECT_EQ(counter, 0);
  spawn_chain(length);
  omp_fulfill_event(event);
}

static void behind_a_flag(long length) {
  static atomic_int step;
#pragma omp task depend(out : counter)
  for (step = 1; step != 2;) usleep(1000);
  while (step != 1) usleep(100);
  spawn_chain(length);
  step = 2;
}

static void run(void (*produce)(long), int threads, long length) {
  counter = 0;
#pragma omp parallel num_threads(threads)
#pragma omp single
  produce(length);
  EXPECT_EQ(counter, length);
}

int main(void) {
  run(behind_a_slow_task, 2, unless_slowed(sizeof addresses));
  EXPECT(process_status("VmHWM:") < 64L * 1024 || is_sanitized());
  run(behind_an_event, 1, 200000);
  run(behind_an_event, 3, 200000);
  run(behind_a_flag, 2, 20000);
}
