// What every benchmark program shares, in C or C++. Include it first.
//
//   PROGRAM ROW [SECONDS]   times one row, for a second unless told, and prints "412.3 ns on /path/to/the/runtime"
//   PROGRAM ROW once        does one repetition, and prints the same
//   PROGRAM ROW silent      does one repetition and no more, so that the whole process can be timed
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../tests/support/check.h"

/// For a routine whose version libomp lacks in binaries built by GCC, so that only the rows which call it fail there.
#define LOOK_UP(routine) ((__typeof__(routine)*)dlsym(RTLD_DEFAULT, #routine))

#define PRAGMA(text) _Pragma(#text)

struct Row {
  const char* name;
  /// Does the work `repetitions` times, checks the result, and gives the number of operations that it did.
  long (*run)(long repetitions);
};

/// Seconds that the running batch has spent on what is not to be measured.
static double bench_untimed;

static inline double bench_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline int bench_compare(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

/// Seconds for each operation. A third of the time goes to warming up, while the kernel spreads new threads over the
/// cores. The rest goes to batches, whose median is safe from a moment's disturbance.
static inline double bench_measure(const struct Row* row, double seconds) {
  enum { kBatches = 9 };
  const double batch_seconds = seconds * 2 / 3 / kBatches;
  const double began = bench_now();
  long repetitions = 1;
  double times[kBatches];
  int count = 0;
  row->run(1);
  while (count < kBatches && (count < 3 || bench_now() < began + seconds)) {
    bench_untimed = 0;
    const double start = bench_now();
    const long operations = row->run(repetitions);
    const double elapsed = bench_now() - start;
    if (elapsed < batch_seconds / 2) {
      repetitions *= elapsed < batch_seconds / 16 ? 8 : 2;
    } else if (start >= began + seconds / 3) {
      times[count++] = (elapsed - bench_untimed) / (double)operations;
    }
  }
  qsort(times, (size_t)count, sizeof times[0], bench_compare);
  return times[count / 2];
}

static inline void bench_report(double figure, const char* unit) {
  Dl_info runtime;
  char path[PATH_MAX];
  const int found = dladdr(dlsym(RTLD_DEFAULT, "omp_get_thread_num"), &runtime) && realpath(runtime.dli_fname, path);
  printf("%.4f %s on %s\n", figure, unit, found ? path : "no OpenMP runtime");
}

static inline int bench_main(int argc, char** argv, const struct Row* rows, size_t count) {
  for (const struct Row* row = rows; (argc == 2 || argc == 3) && row != rows + count; ++row) {
    if (strcmp(row->name, argv[1]) != 0) continue;
    if (argc == 3 && strcmp(argv[2], "silent") == 0) return row->run(1) > 0 ? 0 : 1;
    if (argc == 3 && strcmp(argv[2], "once") == 0) {
      const double start = bench_now();
      const long operations = row->run(1);
      bench_report((bench_now() - start) * 1e9 / (double)operations, "ns");
      return 0;
    }
    const double seconds = argc == 3 ? strtod(argv[2], NULL) : 1;
    if (!(seconds > 0)) break;
    bench_report(bench_measure(row, seconds) * 1e9, "ns");
    return 0;
  }
  fprintf(stderr, "usage: %s ROW [SECONDS | once | silent]\nrows:", argv[0]);
  for (size_t index = 0; index < count; ++index) fprintf(stderr, " %s", rows[index].name);
  fprintf(stderr, "\n");
  return 2;
}

#define BENCH_MAIN(rows) \
  int main(int argc, char** argv) { return bench_main(argc, argv, rows, sizeof(rows) / sizeof((rows)[0])); }
