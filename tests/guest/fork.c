// A child, and its child, can use OpenMP whichever thread forks and whatever the others are doing.
// RUN: %clang -D_GNU_SOURCE %s -o %t.clang && %gcc -D_GNU_SOURCE %s -o %t.gcc
// RUN: %run %t.clang && env OMP_PROC_BIND=spread OMP_PLACES=threads %run %t.gcc

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "Inputs/guest.h"

static cpu_set_t original_mask;
static atomic_bool stop;

static void expect_success(pid_t child) {
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

static void fork_and_use_openmp(int generations) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    EXPECT(CPU_EQUAL(&mask, &original_mask));
    omp_set_max_active_levels(4);
    use_openmp(3);
    if (generations > 1) fork_and_use_openmp(generations - 1);
    _exit(0);
  }
  expect_success(child);
}

static void* keep_busy(void* unused) {
  for (int round = 0; !stop; ++round) use_openmp(2 + round % 3);
  return unused;
}

static void* fork_as_stranger(void* unused) {
  fork_and_use_openmp(1);
  return unused;
}

// The child goes on through the rest of the region, without the teammates that it would wait for.
static void leave_region_in_child(int forker) {
  pid_t child = -1;
  int iterations = 0;
#pragma omp parallel num_threads(3)
  {
    if (omp_get_thread_num() == forker) {
      child = fork();
      if (child == 0) alarm(30);
    }
#pragma omp barrier
#pragma omp for schedule(dynamic) ordered
    for (int number = 0; number < 20; ++number) {
#pragma omp ordered
      ++iterations;
    }
    if (child == 0 && iterations != 20) _exit(1);
  }
  if (child == 0) {
    use_openmp(3);
    _exit(0);
  }
  expect_success(child);
}

int main(void) {
  sched_getaffinity(0, sizeof original_mask, &original_mask);
  // A fork that is already in a sanitizer's handlers misses those that the runtime registers at its first use.
  if (is_sanitized()) use_openmp(1);
  pthread_t busy;
  pthread_create(&busy, NULL, keep_busy, NULL);
  for (int round = 0; round < 10; ++round) {
    fork_and_use_openmp(2);
    use_openmp(2);
    pthread_t stranger;
    pthread_create(&stranger, NULL, fork_as_stranger, NULL);
    pthread_join(stranger, NULL);
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == round % 3) {
#pragma omp critical(forking)
      fork_and_use_openmp(1);
    }
    leave_region_in_child(round % 2);
  }
  stop = 1;
  pthread_join(busy, NULL);
}
