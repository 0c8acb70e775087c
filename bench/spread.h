// Include it after harness.h.
#pragma once

#include <omp.h>
#include <sched.h>

static inline cpu_set_t only_processor(const cpu_set_t* allowed, int rank) {
  cpu_set_t chosen;
  CPU_ZERO(&chosen);
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, allowed) && rank-- == 0) CPU_SET(processor, &chosen);
  }
  return chosen;
}

/// Linux may leave a new thread on its creator's core for longer than a sample lasts. This moves each to a core of its
/// own and lets it go again, so that a short run shows the steady state of a long one.
static inline void spread_team(void) {
#pragma omp parallel
  {
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    const cpu_set_t own = only_processor(&allowed, omp_get_thread_num() % CPU_COUNT(&allowed));
    sched_setaffinity(0, sizeof own, &own);
#pragma omp barrier
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}

#define BENCH_MAIN_ON_SPREAD_TEAM(rows)                                    \
  int main(int argc, char** argv) {                                        \
    spread_team();                                                         \
    return bench_main(argc, argv, rows, sizeof(rows) / sizeof((rows)[0])); \
  }
