// REQUIRES: clang, gcc
// RUN: %check-everywhere
// RUN: env OMP_PLACES=threads %run %t.gcc
// RUN: env OMP_PROC_BIND=spread %run %t.gcc
// RUN: env KMP_AFFINITY=granularity=fine,scatter %run %t.clang*
// RUN: env KMP_HW_SUBSET=1t,1c %run %t.clang*
// RUN: env OMP_PLACES=threads %run %t.gcc alone
// RUN: env KMP_AFFINITY=reset,granularity=fine,compact %run %t.gcc reset

// Each goes to the stream that its own runtime uses.
// RUN: export OMP_DISPLAY_AFFINITY=true OMP_AFFINITY_FORMAT='%%n of %%N'
// RUN: %run %t.clang* display | sort | FileCheck %s --implicit-check-not=of
// RUN: %run %t.gcc display 2>&1 >/dev/null | sort | FileCheck %s --implicit-check-not=of

// A team displays again only when something has changed, and then all of it does.
// CHECK:         0 of 1
// CHECK-NEXT:    0 of 2
// CHECK-COUNT-3: 0 of 3
// CHECK-NEXT:    1 of 2
// CHECK-COUNT-3: 1 of 3
// CHECK-COUNT-3: 2 of 3

#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static cpu_set_t original;

static void expect_mask(const cpu_set_t* expected) {
  cpu_set_t mask;
  sched_getaffinity(0, sizeof mask, &mask);
  EXPECT(CPU_EQUAL(&mask, expected));
}

static void expect_to_be_at_own_place(void) {
  const int place = omp_get_place_num();
  EXPECT_EQ(place < 0, omp_get_proc_bind() == omp_proc_bind_false);
  if (place < 0) return expect_mask(&original);

  int numbers[CPU_SETSIZE];
  cpu_set_t processors;
  CPU_ZERO(&processors);
  omp_get_place_proc_ids(place, numbers);
  for (int index = 0; index < omp_get_place_num_procs(place); ++index) CPU_SET(numbers[index], &processors);
  expect_mask(&processors);

  omp_get_partition_place_nums(numbers);
  EXPECT(place >= numbers[0] && place <= numbers[omp_get_partition_num_places() - 1]);
}

static void threads_run_where_they_say(void) {
  const int places = omp_get_num_places();
  EXPECT_EQ(omp_get_place_num_procs(places), 0);
  EXPECT_EQ(omp_get_place_num_procs(-1), 0);
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2) proc_bind(close)
  {
    if (places > 0) EXPECT_EQ(omp_get_place_num(), omp_get_thread_num() % places);
#pragma omp parallel num_threads(3) proc_bind(spread)
    expect_to_be_at_own_place();
    expect_to_be_at_own_place();
  }
#pragma omp parallel num_threads(3) proc_bind(master)
  {
    EXPECT(omp_get_place_num() <= 0);
    expect_to_be_at_own_place();
  }
}

static void a_child_has_the_original_mask(void) {
  if (fork() == 0) {
    expect_mask(&original);
    _exit(0);
  }
  int status = -1;
  wait(&status);
  EXPECT_EQ(status, 0);
}

static void expect_text(const char* format, const char* expected) {
  char text[100];
  EXPECT_EQ(omp_capture_affinity(text, sizeof text, format), strlen(expected));
  EXPECT_EQ(strcmp(text, expected), 0);
}

static void formats_are_filled_in(void) {
  expect_text("%L|%3N|%.3n|%0.4a|%%|%{num_teams}%t|%q|%{nothing}", "0|1  |  0|-001|%|10|undefined|undefined");
  expect_text("%0.", "undefined");
  omp_set_affinity_format("%{nesting_level} %N");
#pragma omp parallel num_threads(2)
  expect_text(NULL, "1 2");
  char start[4];
  EXPECT_EQ(omp_get_affinity_format(start, sizeof start), 19);
  EXPECT_EQ(strcmp(start, "%{n"), 0);
}

static void teams_of_changing_size(void) {
  const int sizes[] = {3, 3, 2, 2, 3};
  for (int region = 0; region < 5; ++region) {
#pragma omp parallel num_threads(sizes[region])
    EXPECT_EQ(omp_get_num_threads(), sizes[region]);
  }
  // The same team as before, but its primary has been elsewhere.
  for (int size = 1; size <= 3; size += 2) {
#pragma omp parallel num_threads(size)
    EXPECT_EQ(omp_get_num_threads(), size);
  }
}

// One thread for each MPI rank is a common case.
static void a_team_of_one_is_bound(void) {
  omp_set_num_threads(1);
  expect_mask(&original);
#pragma omp parallel
  {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    EXPECT_EQ(CPU_COUNT(&mask), 1);
  }
}

int main(int count, char** arguments) {
  sched_getaffinity(0, sizeof original, &original);
  if (count == 1) {
    threads_run_where_they_say();
    a_child_has_the_original_mask();
    formats_are_filled_in();
  } else if (strcmp(arguments[1], "display") == 0) {
    teams_of_changing_size();
  } else {
    a_team_of_one_is_bound();
    if (strcmp(arguments[1], "reset") == 0) expect_mask(&original);
  }
}
