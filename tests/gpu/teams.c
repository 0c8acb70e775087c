// Kernel modes, team sizes, barriers, nesting and the queries.
// RUN: %check-on-emu -O0
// RUN: %check-on-emu -O2

#include "shapes.h"

#pragma omp begin declare target
/// Passes a value round the team with a barrier at each step. Every thread ends with its own number again.
static int rotate(int* slots) {
  const int me = omp_get_thread_num(), size = omp_get_num_threads();
  int value = me;
  for (int step = 0; step < 3; ++step) {
    slots[me] = value;
#pragma omp barrier
    value = slots[(me + 1) % size];
#pragma omp barrier
  }
  return ((value - 3) % size + size) % size == me;
}
#pragma omp end declare target

static void spmd_team(int limit) {
  int slots[kMaxThreads], right = 0, size = 0;
#pragma omp target parallel num_threads(limit) map(alloc : slots) map(right, size)
  {
    const int ok = rotate(slots);
#pragma omp atomic
    right += ok;
#pragma omp masked
    size = omp_get_num_threads();
  }
  expect_team_size(size, limit);
  EXPECT_EQ(right, size);
}

/// Regions of several sizes one after another, which share a variable of the main thread.
#define REGIONS_OF_MANY_SIZES                                                               \
  {                                                                                         \
    const int team = omp_get_team_num();                                                    \
    sizes[team] = omp_get_thread_limit();                                                   \
    for (int wanted = 1; wanted < 100; wanted += wanted < 30 ? 15 : wanted < 33 ? 1 : 31) { \
      int right = 0;                                                                        \
      _Pragma("omp parallel num_threads(wanted)") {                                         \
        const int ok = rotate(slots[team]);                                                 \
        _Pragma("omp atomic") right += ok;                                                  \
      }                                                                                     \
      wrong[team] += right != (wanted < sizes[team] ? wanted : sizes[team]);                \
    }                                                                                       \
  }

static void generic_and_guarded_teams(int limit) {
  int slots[2][kMaxThreads], sizes[2] = {0}, wrong[2] = {0};
#pragma omp target teams num_teams(2) thread_limit(limit) map(alloc : slots) map(sizes, wrong)
  {
    stay_generic(limit);
    REGIONS_OF_MANY_SIZES
  }
  expect_team_size(sizes[1], limit);
  EXPECT_EQ(wrong[0] + wrong[1], 0);

  // With nothing that stops it, the optimiser runs this one on all threads.
  int rows[8] = {0}, cells[8][70] = {{0}};
#pragma omp target teams distribute thread_limit(limit) map(rows, cells)
  for (int row = 0; row < 8; ++row) {
    rows[row] += row;
#pragma omp parallel for num_threads(37)
    for (int column = 0; column < 70; ++column) cells[row][column] += rows[row] + column;
    rows[row] += cells[row][69];
  }
  for (int row = 0; row < 8; ++row) EXPECT_EQ(rows[row], 2 * row + 69);
}

#pragma omp begin declare target
static void orphaned_loop(int* counts) {
#pragma omp for
  for (int i = 0; i < 10; ++i) ++counts[i];
}
#pragma omp end declare target

/// The optimiser leaves the first loop's barrier to thread 0 alone.
static void barrier_outside_regions(void) {
  int counts[10] = {0};
#pragma omp target map(counts)
  {
    orphaned_loop(counts);
#pragma omp parallel
    orphaned_loop(counts);
  }
  for (int i = 0; i < 10; ++i) EXPECT_EQ(counts[i], 2);
}

static void constant_limit_of_one_warp(void) {
  int seen[32] = {0};
#pragma omp target teams num_teams(1) thread_limit(32) map(seen)
  {
    stay_generic(seen[0]);
#pragma omp parallel
    seen[omp_get_thread_num()] += omp_get_num_threads();
  }
  for (int thread = 0; thread < 32; ++thread) EXPECT_EQ(seen[thread], 32);
}

static void thousands_of_teams(void) {
  enum { kTeams = 5000 };
  static int counts[kTeams];
#pragma omp target teams num_teams(kTeams) thread_limit(3) map(counts)
  {
    stay_generic(counts[omp_get_team_num()]);
#pragma omp parallel
#pragma omp atomic
    counts[omp_get_team_num()] += omp_get_num_teams();
  }
  for (int team = 0; team < kTeams; ++team) EXPECT_EQ(counts[team], 3 * kTeams);
}

static void nesting_and_controls(int no) {
  int outside[4], inner[8], serialized[3], controlled[5], runs = 0;
#pragma omp target map(from : outside, inner, serialized, controlled) map(runs)
  {
    outside[0] = omp_get_level();
    outside[1] = omp_get_num_threads();
    outside[2] = omp_in_parallel();
    outside[3] = omp_get_device_num();
#pragma omp parallel num_threads(5)
    if (omp_get_thread_num() == 3) {
#pragma omp parallel num_threads(4)
      {
        inner[0] = omp_get_level();
        inner[1] = omp_get_active_level();
        inner[2] = omp_get_num_threads();
        inner[3] = omp_get_thread_num();
        inner[4] = omp_get_ancestor_thread_num(1);
        inner[5] = omp_get_team_size(1);
        inner[6] = omp_get_team_size(3);
#pragma omp barrier
      }
      inner[7] = omp_get_thread_num();
    }
#pragma omp parallel if (no)
    {
      serialized[0] = omp_get_level();
      serialized[1] = omp_get_num_threads();
      serialized[2] = omp_in_parallel();
#pragma omp atomic
      ++runs;
    }
    omp_set_num_threads(7);
#pragma omp parallel
    {
      if (omp_get_thread_num() == 6) controlled[0] = omp_get_num_threads();
      if (omp_get_thread_num() == 6) controlled[1] = omp_get_max_threads();
      omp_set_num_threads(20 + omp_get_thread_num());
#pragma omp barrier
      if (omp_get_thread_num() == 2) controlled[2] = omp_get_max_threads();
    }
    controlled[3] = omp_get_max_threads();
    controlled[4] = omp_get_wtime() > 0;
  }
  const int expected_inner[] = {2, 1, 1, 0, 3, 5, -1, 3}, expected_controlled[] = {7, 7, 22, 7, 1};
  EXPECT(outside[0] == 0 && outside[1] == 1 && outside[2] == 0 && outside[3] == 0);
  for (int i = 0; i < 8; ++i) EXPECT_EQ(inner[i], expected_inner[i]);
  EXPECT(serialized[0] == 1 && serialized[1] == 1 && serialized[2] == 0);
  EXPECT_EQ(runs, 1);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(controlled[i], expected_controlled[i]);
}

/// More than the main thread's stack in shared memory holds.
static void large_shared_variable(int length) {
  long sum = 0;
#pragma omp target map(sum)
  {
    stay_generic(length);
    int values[3000];
#pragma omp parallel for
    for (int i = 0; i < length; ++i) values[i] = i;
    for (int i = 0; i < length; ++i) sum += values[i];
  }
  EXPECT_EQ(sum, length * (length - 1L) / 2);
}

int main(int argc, char** argv) {
  expect_device();
  FOR_EACH(limit, kThreadLimits) {
    spmd_team(limit);
    generic_and_guarded_teams(limit);
  }
  constant_limit_of_one_warp();
  barrier_outside_regions();
  thousands_of_teams();
  nesting_and_controls(argc > 100);
  large_shared_variable(3000);
}
