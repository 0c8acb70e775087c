// Parallel regions: team sizes, nesting, arguments and the control variables.
// RUN: %check-everywhere
// RUN: env OMP_WAIT_POLICY=passive %run %t.gcc

#include <omp.h>

#include "check.h"

static void every_number_once(int size) {
  int seen[100] = {0};
#pragma omp parallel num_threads(size)
  {
    EXPECT_EQ(omp_get_num_threads(), size);
    EXPECT_EQ(omp_in_parallel(), size > 1);
    ++seen[omp_get_thread_num()];
  }
  for (int number = 0; number < 100; ++number) EXPECT_EQ(seen[number], number < size);
}

// The sizes reach each level of the trees for forking and for barriers, and rise and fall.
static void barriers_hold_everyone(void) {
  static const int sizes[] = {2, 8, 9, 3, 17, 65, 73, 2};
  for (int round = 0; round < 8; ++round) {
    const int size = sizes[round];
    every_number_once(size);
    int steps[100] = {0};
#pragma omp parallel num_threads(size)
    for (int step = 1; step <= 10; ++step) {
      steps[omp_get_thread_num()] = step;
#pragma omp barrier
      for (int other = 0; other < size; ++other) EXPECT_EQ(steps[other], step);
#pragma omp barrier
    }
  }
}

static void many_shared_variables(void) {
  int a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0;
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 2) a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9;
  EXPECT(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8 && i == 9);
#pragma omp parallel num_threads(3)
  if (omp_get_thread_num() == 1) a = b = c = d = e = 0;
  EXPECT_EQ(a + b + c + d + e, 0);
}

static void nest(int active_levels) {
  omp_set_max_active_levels(active_levels);
  int innermost = 0;
#pragma omp parallel num_threads(2)
  {
    const int outer = omp_get_thread_num();
#pragma omp parallel if (outer < 0) num_threads(5)
#pragma omp parallel num_threads(3)
    {
      EXPECT_EQ(omp_get_level(), 3);
      EXPECT_EQ(omp_get_active_level(), active_levels);
      EXPECT_EQ(omp_get_ancestor_thread_num(1), outer);
      EXPECT_EQ(omp_get_ancestor_thread_num(3), omp_get_thread_num());
      EXPECT_EQ(omp_get_ancestor_thread_num(4), -1);
      EXPECT_EQ(omp_get_team_size(0), 1);
      EXPECT_EQ(omp_get_team_size(1), 2);
      EXPECT_EQ(omp_get_team_size(2), 1);
      EXPECT_EQ(omp_get_team_size(-1), -1);
#pragma omp atomic
      ++innermost;
    }
    EXPECT_EQ(omp_get_thread_num(), outer);
  }
  EXPECT_EQ(innermost, active_levels == 1 ? 2 : 6);
}

static void recurse_alone(int level) {
  EXPECT_EQ(omp_get_level(), level);
  if (level == 300) return;
#pragma omp parallel num_threads(1)
  recurse_alone(level + 1);
}

static void controls_are_inherited_and_private(void) {
  omp_set_num_threads(3);
  omp_set_schedule(omp_sched_guided, 7);
#pragma omp parallel
  {
    EXPECT_EQ(omp_get_num_threads(), 3);
    omp_sched_t kind;
    int chunk;
    omp_get_schedule(&kind, &chunk);
    EXPECT(kind == omp_sched_guided && chunk == 7);
    const int own = 10 + omp_get_thread_num();
    omp_set_num_threads(own);
#pragma omp task
    {
      EXPECT_EQ(omp_get_max_threads(), own);
      omp_set_num_threads(1);
    }
    omp_set_num_threads(own + 5);
#pragma omp task if (0)
    omp_set_num_threads(2);
#pragma omp barrier
    EXPECT_EQ(omp_get_max_threads(), own + 5);
  }
#pragma omp parallel
  EXPECT_EQ(omp_get_max_threads(), 3);
}

int main(void) {
  every_number_once(omp_get_max_threads() % 100);
  barriers_hold_everyone();
  many_shared_variables();
  nest(1);
  nest(2);
  recurse_alone(0);
  controls_are_inherited_and_private();
}
