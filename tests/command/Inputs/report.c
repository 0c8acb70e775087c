// Runs a parallel loop, and lists the OpenMP runtimes that are mapped into the process. A program with -DMAIN, and
// otherwise a library.
#include <stdio.h>
#include <string.h>

#include "check.h"

#ifndef THREADS
#define THREADS 3
#endif

#ifdef TLS_BYTES
__attribute__((tls_model("initial-exec"))) __thread char room[TLS_BYTES];
#endif

void report(void) {
#ifdef TLS_BYTES
  room[TLS_BYTES - 1] = 1;
#endif
  int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(THREADS)
  for (int index = 1; index <= 100; ++index) sum += index;
  EXPECT_EQ(sum, 5050);

  printf("runtimes:");
  FILE* maps = fopen("/proc/self/maps", "r");
  for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) {
    char* name = strrchr(line, '/');
    if (name != NULL && strstr(line, " r-xp ") != NULL && strstr(name, "omp") != NULL)
      printf(" %s", strtok(name + 1, "\n"));
  }
  printf(".\n");
  fclose(maps);
  fflush(stdout);
}

#ifdef MAIN
int main(void) { report(); }
#endif
