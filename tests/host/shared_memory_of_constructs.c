// The memory that a team shares for one construct lasts until the last thread has left that, whatever comes meanwhile.
// Here each such block has pages of its own, so a use after it is freed is a fault.
// RUN: env MALLOC_MMAP_THRESHOLD_=4096 OMP_CANCELLATION=true %check-everywhere

#include <malloc.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "check.h"

enum { kRows = 4096, kColumns = 32, kLoopsAhead = 8 };

static atomic_int visits;

static void short_loops(int count) {
  for (int loop = 0; loop < count; ++loop) {
#pragma omp for schedule(dynamic) nowait
    for (int number = 0; number < 4; ++number) ++visits;
  }
}

// The rounds put the nest at each position in the team's ring of slots.
static void primary_runs_ahead_of_a_doacross_nest(void) {
  for (int round = 0; round < 8; ++round) {
    atomic_int stage = 0;
    visits = 0;
#pragma omp parallel num_threads(2)
    {
      const int is_primary = omp_get_thread_num() == 0;
#pragma omp for ordered(2) schedule(dynamic) nowait
      for (int row = 0; row < kRows; ++row) {
        for (int column = 0; column < kColumns; ++column) {
#pragma omp ordered depend(sink : row, column - 1)
          if (!is_primary && stage == 0) stage = 1;
          while (stage < (is_primary ? 1 : 2)) sched_yield();
          ++visits;
#pragma omp ordered depend(source)
        }
      }
      short_loops(kLoopsAhead);
      if (is_primary) stage = 2;
      short_loops(1);
    }
    EXPECT_EQ(visits, kRows * kColumns + 4 * (kLoopsAhead + 1));
  }
}

// The primary never comes to the nest, so it cannot be the last to leave.
static void cancel_after_a_teammates_nest(void) {
  atomic_int is_through = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) {
      while (!is_through) sched_yield();
#pragma omp cancel parallel
    }
#pragma omp for ordered(2) schedule(dynamic) nowait
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < kColumns; ++column) {
#pragma omp ordered depend(source)
      }
    }
    is_through = 1;
  }
}

static void cancellation_leaves_no_block_behind(void) {
  enum { kRounds = 20, kBlockBytes = kRows * 64 };
  const size_t before = mallinfo2().hblkhd;
  for (int round = 0; round < kRounds; ++round) cancel_after_a_teammates_nest();
  EXPECT(mallinfo2().hblkhd < before + kRounds / 2 * (size_t)kBlockBytes);
}

#ifndef __clang__  // Only GCC's task reductions share a block.
static void scopes_hold_other_constructs(void) {
  static long outer[kRows * 8];
  long inner = 0;
#pragma omp parallel
#pragma omp scope reduction(task, + : outer)
  {
#pragma omp for reduction(task, + : inner)
    for (int number = 0; number < 10; ++number) {
#pragma omp task in_reduction(+ : inner)
      ++inner;
    }
    short_loops(100);
#pragma omp task in_reduction(+ : outer)
    ++outer[7];
  }
  EXPECT_EQ(inner, 10);
  EXPECT_EQ(outer[7], omp_get_max_threads());
}
#endif

int main(void) {
  primary_runs_ahead_of_a_doacross_nest();
  cancellation_leaves_no_block_behind();
#ifndef __clang__
  scopes_hold_other_constructs();
#endif
}
