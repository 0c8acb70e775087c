// A child can use OpenMP although it was forked while another thread was starting the runtime. With places, that
// thread loads hwloc, which loads and unloads its own plugins where they are installed.
// RUN: %gcc -D_GNU_SOURCE %s -o %t && env OMP_PLACES=threads %run %t

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "Inputs/guest.h"

static void* start_runtime(void* unused) {
  use_openmp(1);
  return unused;
}

static void in_child(void (*work)(int), int argument) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    work(argument);
    _exit(0);
  }
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

static void race(int microseconds) {
  pthread_t starter;
  pthread_create(&starter, NULL, start_runtime, NULL);
  usleep(microseconds);
  in_child(use_openmp, 1);
  pthread_join(starter, NULL);
}

int main(void) {
  for (int microseconds = 0; microseconds < 10000; microseconds += 250) in_child(race, microseconds);
}
