// What is deep or large within the limits works, and what lies beyond them is refused with a message.
// REQUIRES: clang, gcc
// RUN: %heddle cc --offload=cpu -O1 -I%S/../support %s -o %t.clang && %gcc -w -O1 %s -o %t.gcc
// RUN: ulimit -s 8192 && env OMP_CANCELLATION=true %run %t.clang && env OMP_CANCELLATION=true %run %t.gcc
//
// A sanitizer cannot start in so few addresses.
// RUN: %if !sanitized %{ ulimit -v 4000000 && env OMP_STACKSIZE=1G %run %t.gcc threads 2>&1 \
// RUN:   | FileCheck %s --check-prefix=THREADS %}
// THREADS: warning: a region asks for 100000 threads, and runs with the most that a team can have, 8192
// THREADS: warning: cannot start another thread
// RUN: not --crash %run %t.clang doacross 2>&1 | FileCheck %s --check-prefix=DOACROSS
// DOACROSS: error: {{.*}}memory
// RUN: not --crash %run %t.clang section 2>&1 | FileCheck %s --check-prefix=SECTION
// SECTION: error: {{.*}}1,152,921,504,606,846,976 bytes
// RUN: not --crash %run %t.gcc task 2>&1 | FileCheck %s --check-prefix=TASK
// TASK: error: cannot make a task with 5,368,709,120 bytes of private data

#include <limits.h>
#include <omp.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

enum { kDeep = 10000, kMany = 200000 };

static int nest_regions(int levels, int threads) {
  int active = omp_get_active_level();
  if (levels == 0) return active;
#pragma omp parallel num_threads(threads)
#pragma omp masked
  active = nest_regions(levels - 1, threads);
  return active;
}

static int nest_tasks(int levels) {
  if (levels == 0) return 0;
  int below = 0;
#pragma omp taskgroup
#pragma omp task shared(below)
  below = nest_tasks(levels - 1);
  return below + 1;
}

static void depth(void) {
  const int levels = (int)unless_slowed(kDeep);  // A sanitizer makes frames larger.
  omp_set_max_active_levels(INT_MAX);
  EXPECT_EQ(nest_regions(260, 2), 255);
  EXPECT_EQ(nest_regions(levels, 1), 0);
#pragma omp parallel num_threads(2)
#pragma omp single
  EXPECT_EQ(nest_tasks(levels), levels);
}

static void dependences(void) {
  static char cells[kMany];
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(iterator(at = 0 : kMany), out : cells[at])
    cells[kMany - 1] = 1;
#pragma omp task depend(iterator(at = 0 : kMany), mutexinoutset : cells[at])
    cells[kMany - 1] *= 2;
#pragma omp task depend(in : cells[kMany - 1])
    EXPECT_EQ(cells[kMany - 1], 2);
  }
}

// Amounts that overflow if they are multiplied by the team's size, or added to a bound.
static void amounts(void) {
  for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_guided; ++kind) {
    long count = 0;
    omp_set_schedule(kind, INT_MAX);
#pragma omp parallel for num_threads(3) schedule(runtime) reduction(+ : count)
    for (int at = INT_MAX - 10; at < INT_MAX; ++at) ++count;
    EXPECT_EQ(count, 10);
  }
  long count = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp for schedule(dynamic, LONG_MAX) reduction(+ : count)
    for (long at = 0; at < 10; ++at) ++count;
#pragma omp for schedule(guided, LONG_MAX) reduction(+ : count)
    for (long at = 0; at < 10; ++at) ++count;
#pragma omp for schedule(static, LONG_MAX) ordered reduction(+ : count)
    for (long at = 0; at < 10; ++at) ++count;
#pragma omp single
    {
#pragma omp taskloop num_tasks(LONG_MAX) reduction(+ : count)
      for (long at = 0; at < 10; ++at) ++count;
#pragma omp taskloop grainsize(LONG_MAX) reduction(+ : count)
      for (long at = 0; at < 10; ++at) ++count;
    }
  }
  EXPECT_EQ(count, 50);
#pragma omp teams num_teams(kMany) reduction(+ : count)
  ++count;
  EXPECT_EQ(count, 50 + kMany);

  omp_alloctrait_t trait = {omp_atk_fallback, omp_atv_null_fb};
  const omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 1, &trait);
  EXPECT(omp_alloc(SIZE_MAX - 8, allocator) == NULL && omp_calloc(SIZE_MAX / 2, 4, allocator) == NULL);
  EXPECT(omp_target_alloc(SIZE_MAX - 8, omp_get_default_device()) == NULL);
}

#if defined(__clang__)
struct Inner {
  int* cell;
};
struct Outer {
  struct Inner inner;
};
#pragma omp declare mapper(struct Inner inner) map(inner, inner.cell[0 : 1])
#pragma omp declare mapper(struct Outer outer) map(outer.inner)
#endif

static void mappings(void) {
  static int cells[kMany];
  for (int at = 0; at < kMany; ++at) {
#pragma omp target enter data map(to : cells[at : 1])
  }
#pragma omp target map(alloc : cells[kMany / 2 : 1])
  cells[kMany / 2] = 1;
  for (int at = 0; at < kMany; ++at) {
#pragma omp target exit data map(from : cells[at : 1])
  }
  EXPECT_EQ(cells[kMany / 2], 1);

#if defined(__clang__)
  static struct Outer outers[kMany];
  for (int at = 0; at < kMany; ++at) outers[at].inner.cell = &cells[at];
#pragma omp target map(tofrom : outers[0 : kMany])
  ++*outers[kMany - 1].inner.cell;
  EXPECT_EQ(cells[kMany - 1], 1);
#endif
}

void GOMP_task(void (*)(void*), void*, void (*)(void*, void*), long, long, bool, unsigned, void**, int, void*);

// NOLINTBEGIN(bugprone-branch-clone): the branches differ in their directives.
static void go_beyond(const char* limit) {
  const long huge = 1L << 60;
  if (strcmp(limit, "threads") == 0) {
#pragma omp parallel num_threads(100000)
    EXPECT(omp_get_num_threads() <= 8192);
  } else if (strcmp(limit, "doacross") == 0) {
#pragma omp parallel for ordered(1) num_threads(2)
    for (long at = 0; at < huge; ++at) {
#pragma omp ordered depend(source)
    }
  } else if (strcmp(limit, "section") == 0) {
#pragma omp target enter data map(alloc : limit[0 : huge])
  } else {
    // No stack could hold the original of such a variable.
#pragma omp parallel num_threads(2)
#pragma omp masked
    GOMP_task(free, NULL, (void (*)(void*, void*))free, 5L << 30, 8, true, 0, NULL, 0, NULL);
  }
}
// NOLINTEND(bugprone-branch-clone)

int main(int argc, char** argv) {
  if (argc > 1) {
    go_beyond(argv[1]);
    return 0;
  }
  depth();
  dependences();
  amounts();
  mappings();
}
