// What the tests of this folder share.
#pragma once

#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "check.h"

/// A number from /proc/self/status, such as "Threads:". The sets of signals are in hexadecimal.
static inline long process_status(const char* field) {
  FILE* file = fopen("/proc/self/status", "r");
  long value = -1;
  const int base = strncmp(field, "Sig", 3) == 0 ? 16 : 10;
  for (char line[256]; fgets(line, sizeof line, file);) {
    // NOLINTNEXTLINE(modernize-use-nullptr): C programs include this too.
    if (strncmp(line, field, strlen(field)) == 0) value = strtol(line + strlen(field), NULL, base);
  }
  fclose(file);
  EXPECT(value >= 0);
  return value;
}

/// Uses a team, a dynamic loop, a critical section and tasks, and checks the result.
static inline void use_openmp(int threads) {
  int sum = 0;
#pragma omp parallel num_threads(threads)
  {
    EXPECT_EQ(omp_get_num_threads(), threads);
#pragma omp for schedule(dynamic)
    for (int number = 0; number < 40; ++number) {
#pragma omp task
#pragma omp critical
      sum += number;
    }
  }
  EXPECT_EQ(sum, 780);
}
