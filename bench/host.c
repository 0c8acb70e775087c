// The overhead of host constructs. Each body does a trifle of work that the check at the end needs, so the compiler
// can remove nothing, and that touches no shared cache line unless the construct exists to share one.
#include "harness.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "spread.h"
#include "tally.h"

enum { kShortLoop = 64, kLongLoop = 100000, kTaskloop = 10000, kFibonacci = 20, kGrid = 64, kThreadsPerCore = 4 };

static long parallel(long repetitions) {
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel
    ++tally;
  }
  expect_tallies(repetitions * omp_get_max_threads());
  return repetitions;
}

static long reduction(long repetitions) {
  static volatile long values[kShortLoop];
  for (int index = 0; index < kShortLoop; ++index) values[index] = index;
  for (long round = 0; round < repetitions; ++round) {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int index = 0; index < kShortLoop; ++index) sum += values[index];
    EXPECT_EQ(sum, sum_below(kShortLoop));
  }
  return repetitions;
}

static long barrier(long repetitions) {
  enum { kCheckEvery = 1024 };  // A check moves a cache line, which would otherwise be half of the time.
  atomic_long arrivals = 0;
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
    if (round % kCheckEvery == 0) ++arrivals;
#pragma omp barrier
    if (round % kCheckEvery == 0) EXPECT_EQ(arrivals, (round / kCheckEvery + 1) * omp_get_num_threads());
  }
  return repetitions;
}

static long single(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp single
    ++tally;
  }
  return expect_tallies(repetitions);
}

static long critical(long repetitions) {
  static _Alignas(128) long entries;
  entries = 0;
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp critical
    ++entries;
  }
  EXPECT_EQ(entries, repetitions * omp_get_max_threads());
  return entries;
}

static void dynamic_loops(long repetitions, int iterations) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp for schedule(dynamic)
    for (int index = 0; index < iterations; ++index) tally += index;
  }
  expect_tallies(repetitions * sum_below(iterations));
}

static long dynamic_long(long repetitions) {
  dynamic_loops(repetitions, kLongLoop);
  return repetitions * kLongLoop;
}

static long dynamic_short(long repetitions) {
  dynamic_loops(repetitions, kShortLoop);
  return repetitions;
}

static long if_false(long repetitions) {
  static volatile int wanted = 0;
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel if (wanted)
    ++tally;
  }
  return expect_tallies(repetitions);
}

static long nested(long repetitions) {
  omp_set_max_active_levels(1);
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel
    ++tally;
  }
  expect_tallies(repetitions * omp_get_max_threads());
  return repetitions;
}

static long fibonacci(int index) {
  if (index < 2) return index;
  long first = 0;
  long second = 0;
#pragma omp task shared(first)
  first = fibonacci(index - 1);
#pragma omp task shared(second)
  second = fibonacci(index - 2);
#pragma omp taskwait
  return first + second;
}

static long recursive_tasks(long repetitions) {
  long serial[kFibonacci + 2] = {0, 1};
  for (int index = 2; index < kFibonacci + 2; ++index) serial[index] = serial[index - 1] + serial[index - 2];
#pragma omp parallel
#pragma omp single
  for (long round = 0; round < repetitions; ++round) EXPECT_EQ(fibonacci(kFibonacci), serial[kFibonacci]);
  return repetitions * 2 * (serial[kFibonacci + 1] - 1);  // Two tasks for each call that is not a leaf.
}

static long producer(long repetitions) {
#pragma omp parallel
#pragma omp single
  for (long round = 0; round < repetitions; ++round) {
#pragma omp task
    ++tally;
  }
  return expect_tallies(repetitions);
}

static unsigned long cells[kGrid + 1][kGrid + 1];

/// Every cell feeds the far corner, so the corner is right only if no task ran early.
static void fill_cell(int row, int column) {
  cells[row][column] = 3 * cells[row - 1][column] + cells[row][column - 1] + 1;
}

static long wavefront(long repetitions) {
  for (int cell = 0; cell < kGrid * kGrid; ++cell) fill_cell(cell / kGrid + 1, cell % kGrid + 1);
  const unsigned long corner = cells[kGrid][kGrid];
#pragma omp parallel
#pragma omp single
  for (long round = 0; round < repetitions; ++round) {
    memset(cells, 0, sizeof cells);
    for (int row = 1; row <= kGrid; ++row) {
      for (int column = 1; column <= kGrid; ++column) {
#pragma omp task depend(in : cells[row - 1][column], cells[row][column - 1]) depend(out : cells[row][column])
        fill_cell(row, column);
      }
    }
#pragma omp taskwait
    EXPECT_EQ(cells[kGrid][kGrid], corner);
  }
  return repetitions * kGrid * kGrid;
}

static long taskloop(long repetitions) {
#pragma omp parallel
#pragma omp single
  for (long round = 0; round < repetitions; ++round) {
#pragma omp taskloop grainsize(1)
    for (int index = 0; index < kTaskloop; ++index) tally += index;
  }
  expect_tallies(repetitions * sum_below(kTaskloop));
  return repetitions * kTaskloop;
}

static long oversubscribed(long repetitions) {
  const int threads = kThreadsPerCore * omp_get_num_procs();
  for (long round = 0; round < repetitions; ++round) {
#pragma omp parallel num_threads(threads)
    {
      ++tally;
#pragma omp barrier
      ++tally;
    }
  }
  EXPECT_EQ(take_tallies(threads), 2 * repetitions * threads);
  return repetitions;
}

static _Alignas(128) atomic_long ball;

/// Waits for each of the values `first`, `first + 2`, ... below `end`, and answers it with the next.
static void rally(long first, long end) {
  for (long expected = first; expected < end; expected += 2) {
    while (atomic_load_explicit(&ball, memory_order_acquire) != expected) continue;
    atomic_store_explicit(&ball, expected + 1, memory_order_release);
  }
}

static void* return_serves(void* end) {
  rally(1, *(const long*)end);
  return NULL;
}

/// No OpenMP: what two threads need to signal each other once each way.
static long round_trip(long repetitions) {
  long end = 2 * repetitions;
  ball = 0;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const cpu_set_t here = only_processor(&allowed, 0);
  const cpu_set_t there = only_processor(&allowed, 1);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setaffinity_np(&attributes, sizeof there, &there);
  sched_setaffinity(0, sizeof here, &here);
  pthread_t partner;
  EXPECT_EQ(pthread_create(&partner, &attributes, return_serves, &end), 0);
  rally(0, end);
  pthread_join(partner, NULL);
  pthread_attr_destroy(&attributes);
  sched_setaffinity(0, sizeof allowed, &allowed);
  EXPECT_EQ(ball, end);
  return repetitions;
}

static const struct Row kRows[] = {
    {"parallel", parallel},
    {"reduction", reduction},
    {"barrier", barrier},
    {"single", single},
    {"critical", critical},
    {"dynamic-long", dynamic_long},
    {"dynamic-short", dynamic_short},
    {"if-false", if_false},
    {"nested", nested},
    {"recursive-tasks", recursive_tasks},
    {"producer", producer},
    {"wavefront", wavefront},
    {"taskloop", taskloop},
    {"oversubscribed", oversubscribed},
    {"round-trip", round_trip},
};

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "round-trip") != 0) spread_team();
  return bench_main(argc, argv, kRows, sizeof kRows / sizeof kRows[0]);
}
