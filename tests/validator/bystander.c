// The process ends on a thread that has never used OpenMP, while one that has is still alive.
// The second line also shows that a test's second pass has the validator.
// RUN: %check-everywhere
// RUN: test -z "$VALIDATOR_LOG" || grep -x started "$VALIDATOR_LOG"
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "check.h"

static sem_t has_worked;

static void* work_and_stay(void* unused) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;
  EXPECT_EQ(threads, 2);
  sem_post(&has_worked);
  pause();
  return unused;
}

int main(void) {
  sem_init(&has_worked, 0, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, work_and_stay, NULL);
  sem_wait(&has_worked);
}
