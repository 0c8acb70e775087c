// Cancellation of regions, loops, sections and taskgroups, wherever the other threads are at the time.
// RUN: %check-on-emu -O0
// RUN: %check-on-emu -O2

#include <stdlib.h>
#include <unistd.h>

#include "shapes.h"

static const int kFewLimits[] = {1, 33, 64};

#pragma omp begin declare target
static void meet_elsewhere(void) {
#pragma omp barrier
}

/// Clang 22 makes invalid code of a reduction that stands in a cancellable region itself.
static int total;
static void reduce_elsewhere(void) {
#pragma omp for reduction(+ : total)
  for (int i = 0; i < 100; ++i) ++total;
}
#pragma omp end declare target

/// `leaver` cancels while the others are at a barrier, a dynamic loop or a reduction.
static void region(int limit, int size, int leaver, int place) {
  int after = 0, sum = 0, again = 0;
#pragma omp target thread_limit(limit) map(after, sum, again)
  {
    stay_generic(limit);
#pragma omp parallel num_threads(size)
    {
#pragma omp cancel parallel if (omp_get_thread_num() == leaver)
      if (place == 1) meet_elsewhere();
      if (place == 2) {
#pragma omp for schedule(dynamic) ordered
        for (int i = 0; i < 100; ++i) {
#pragma omp ordered
          ++sum;
        }
      }
      if (place == 3) reduce_elsewhere();
#pragma omp barrier
      // For a GPU, Clang does not make the barrier one.
#pragma omp cancellation point parallel
#pragma omp atomic
      ++after;
    }
#pragma omp parallel num_threads(size)
    {
#pragma omp cancellation point parallel
#pragma omp atomic
      ++again;
    }
  }
  EXPECT_EQ(after, omp_get_cancellation() ? 0 : size);
  EXPECT_EQ(again, size);
}

static void loops(int limit) {
  enum { kLength = 1000 };
  int finished = 0, ignored = 0, next = 0, sections = 0;
#pragma omp target parallel num_threads(limit) map(finished, ignored, next, sections)
  {
#pragma omp for schedule(static, 1) reduction(+ : ignored)
    for (int i = 0; i < kLength; ++i) {
#pragma omp cancel for if (i == 0)
      if (i % 2 == 0) {
#pragma omp cancellation point for
      }
#pragma omp atomic
      ++finished;
    }
#pragma omp for reduction(+ : next)
    for (int i = 0; i < kLength; ++i) {
#pragma omp cancellation point for
      ++next;
    }
#pragma omp sections
    {
      {
#pragma omp cancel sections
        ++sections;
      }
    }
  }
  EXPECT(omp_get_cancellation() ? finished < kLength : finished == kLength);
  EXPECT_EQ(next, kLength);
  EXPECT_EQ(sections, !omp_get_cancellation());
}

/// No thread can leave this loop but by seeing that another has cancelled it.
static void search(int limit) {
  int found = -1;
#pragma omp target parallel for num_threads(limit) schedule(static, 1) map(found)
  for (long i = 0; i < 1L << 60; ++i) {
    if (i == 77) {
      found = 77;
#pragma omp cancel for
    }
#pragma omp cancellation point for
  }
  EXPECT_EQ(found, 77);
}

static void taskgroups(void) {
  int ran = 0, outside = 0, enabled = -1;
#pragma omp target map(ran, outside, enabled)
  {
    enabled = omp_get_cancellation();
#pragma omp taskgroup
    for (int i = 0; i < 10; ++i) {
#pragma omp task shared(ran)
      {
#pragma omp task
        {
#pragma omp cancel taskgroup if (i == 3)
        }
#pragma omp taskwait
#pragma omp cancellation point taskgroup
        ++ran;
      }
#pragma omp taskwait
    }
#pragma omp task shared(outside)
    ++outside;
  }
  EXPECT(enabled == omp_get_cancellation() && ran == (enabled ? 3 : 10) && outside == 1);
}

int main(int argc, char** argv) {
  expect_device();
  FOR_EACH(limit, kFewLimits) {
    for (int place = 0; place < 4; ++place) {
      region(limit, limit, 0, place);
      region(limit + 31, limit, limit - 1, place);
    }
    loops(limit);
    if (omp_get_cancellation()) search(limit);
  }
  taskgroups();
  if (getenv("OMP_CANCELLATION") != NULL) return 0;
  setenv("OMP_CANCELLATION", "true", 1);
  return execv("/proc/self/exe", argv);
}
