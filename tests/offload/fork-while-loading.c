// A child can offload although another thread of its parent was loading the image.
// RUN: %offload-cc %s -o %t
// RUN: %direct %t

#include <omp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

// The device's copy of the program shares no variables with the host's, but it does share descriptors.
enum { kHasBegun = 100, kMayEnd = 101 };

#pragma omp begin declare target
int count = 1;

__attribute__((constructor)) void hold_up_loading(void) {
  if (omp_is_initial_device()) return;
  char byte = 0;
  if (write(kHasBegun, &byte, 1) != 1 || read(kMayEnd, &byte, 1) != 1) abort();
}
#pragma omp end declare target

static int count_on_device(void) {
#pragma omp target
  ++count;
#pragma omp target update from(count)
  return count;
}

int main(void) {
  int has_begun[2];
  int may_end[2];
  EXPECT(pipe(has_begun) == 0 && pipe(may_end) == 0);
  EXPECT(dup2(has_begun[1], kHasBegun) >= 0 && dup2(may_end[0], kMayEnd) >= 0);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    EXPECT_EQ(count_on_device(), 2);
  } else {
    char byte = 0;
    EXPECT_EQ(read(has_begun[0], &byte, 1), 1);
    const pid_t child = fork();
    // One byte for the load in each process.
    EXPECT_EQ(write(may_end[1], &byte, 1), 1);
    if (child == 0) {
      alarm(10);
      _exit(count_on_device());
    }
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 2);
  }
}
