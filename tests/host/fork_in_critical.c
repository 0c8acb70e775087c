// The child of a fork holds just the critical sections that its thread was in, however deep that had been before.
// RUN: %clang %s -o %t.clang && %run %t.clang
// RUN: %gcc %s -o %t.gcc && %run %t.gcc

#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static int entries;

static void enter_eight(void) {
#pragma omp critical(a)
#pragma omp critical(b)
#pragma omp critical(c)
#pragma omp critical(d)
#pragma omp critical(e)
#pragma omp critical(f)
#pragma omp critical(g)
#pragma omp critical(h)
  ++entries;
}

int main(void) {
  pid_t child;
#pragma omp critical(outer)
  {
    enter_eight();
    child = fork();
  }
  if (child == 0) alarm(30);
  enter_eight();
  EXPECT_EQ(entries, 2);
  if (child == 0) _exit(0);
  int status = -1;
  EXPECT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
