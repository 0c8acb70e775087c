// Tasks of every kind, and dependence graphs of several shapes. An operation is one task, unless a row says otherwise.
#include "harness.h"

#include "spread.h"
#include "tally.h"

enum { kDepth = 12, kFew = 8, kMany = 5000, kStencil = 100 };

/// Makes the next statement the work of one thread of a team, `repetitions` times.
#define ONE_THREAD_REPEATS \
  PRAGMA(omp parallel)     \
  PRAGMA(omp single)       \
  for (long round = 0; round < repetitions; ++round)

static long untied_leaves(int depth) {
  if (depth == 0) return 1;
  long left = 0;
  long right = 0;
#pragma omp task untied shared(left)
  left = untied_leaves(depth - 1);
#pragma omp task untied shared(right)
  right = untied_leaves(depth - 1);
#pragma omp taskwait
  return left + right;
}

static long untied(long repetitions) {
  ONE_THREAD_REPEATS EXPECT_EQ(untied_leaves(kDepth), 1 << kDepth);
  return repetitions * ((2 << kDepth) - 2);
}

static long with_priority(long repetitions) {
  EXPECT(omp_get_max_task_priority() > 0);
  ONE_THREAD_REPEATS {
#pragma omp task priority((int)(round % 10))
    ++tally;
  }
  return expect_tallies(repetitions);
}

static long undeferred(long repetitions) {
  ONE_THREAD_REPEATS {
#pragma omp task if (round < 0)
    ++tally;
  }
  return expect_tallies(repetitions);
}

static long detached(long repetitions) {
  __typeof__(omp_fulfill_event)* fulfil = LOOK_UP(omp_fulfill_event);
  ONE_THREAD_REPEATS {
    omp_event_handle_t events[kFew];
    for (int index = 0; index < kFew; ++index) {
      omp_event_handle_t event;
#pragma omp task detach(event)
      ++tally;
      events[index] = event;
    }
    for (int index = 0; index < kFew; ++index) fulfil(events[index]);
#pragma omp taskwait
  }
  return expect_tallies(repetitions * kFew);
}

static long large_data(long repetitions) {
  long data[512] = {[511] = 1};
  ONE_THREAD_REPEATS {
#pragma omp task firstprivate(data)
    tally += *(volatile long*)&data[511];
  }
  return expect_tallies(repetitions);
}

static long microsecond(long repetitions) {
  ONE_THREAD_REPEATS {
#pragma omp task
    tally += (compute(1000), 1);
  }
  return expect_tallies(repetitions);
}

static long all_produce(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp task
    ++tally;
  }
  return expect_tallies(repetitions * omp_get_max_threads());
}

static long one_and_wait(long repetitions) {
  ONE_THREAD_REPEATS {
#pragma omp task
    ++tally;
#pragma omp taskwait
  }
  return expect_tallies(repetitions);
}

static long one_each_barrier(long repetitions) {
#pragma omp parallel
  for (long round = 0; round < repetitions; ++round) {
#pragma omp task
    ++tally;
#pragma omp barrier
  }
  expect_tallies(repetitions * omp_get_max_threads());
  return repetitions;
}

static long reduce(long repetitions, int tasks) {
  ONE_THREAD_REPEATS {
    long sum = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int index = 0; index < tasks; ++index) {
#pragma omp task in_reduction(+ : sum)
      sum += index;
    }
    EXPECT_EQ(sum, sum_below(tasks));
  }
  return repetitions * tasks;
}

static long reduce_few(long repetitions) { return reduce(repetitions, kFew); }
static long reduce_many(long repetitions) { return reduce(repetitions, kMany); }

static long short_taskloop(long repetitions) {
  ONE_THREAD_REPEATS {
#pragma omp taskloop
    for (int index = 0; index < 256; ++index) tally += (compute(1), index);
  }
  expect_tallies(repetitions * sum_below(256));
  return repetitions;
}

static long chain(long repetitions, int length) {
  static _Alignas(128) long link;
  ONE_THREAD_REPEATS {
    link = 0;
    for (int index = 0; index < length; ++index) {
#pragma omp task depend(inout : link)
      EXPECT_EQ(link++, index);
    }
#pragma omp taskwait
  }
  return repetitions * length;
}

static long chain_short(long repetitions) { return chain(repetitions, kFew); }
static long chain_long(long repetitions) { return chain(repetitions, kMany); }

/// One writer, then many readers, and so on.
static long fan(long repetitions, int width) {
  static _Alignas(128) long version;
  ONE_THREAD_REPEATS {
#pragma omp task depend(out : version)
    version = round;
    for (int index = 1; index < width; ++index) {
#pragma omp task depend(in : version)
      EXPECT_EQ(version, round);
    }
  }
  return repetitions * width;
}

static long fan_narrow(long repetitions) { return fan(repetitions, kFew); }
static long fan_wide(long repetitions) { return fan(repetitions, kMany); }

static long stencil(long repetitions) {
  static long steps[2][kStencil + 2][8];
  memset(steps, 0, sizeof steps);
  ONE_THREAD_REPEATS for (int cell = 1; cell <= kStencil; ++cell) {
    long (*from)[8] = steps[round % 2];
    long* to = steps[1 - round % 2][cell];
#pragma omp task depend(in : from[cell - 1][0], from[cell][0], from[cell + 1][0]) depend(out : to[0])
    to[0] = (compute(200), from[cell][0] + 1);
  }
  EXPECT_EQ(steps[repetitions % 2][kStencil / 2][0], repetitions);
  return repetitions * kStencil;
}

static long mutually_exclusive(long repetitions) {
  static _Alignas(128) long counts[4][16];
  memset(counts, 0, sizeof counts);
  ONE_THREAD_REPEATS {
    for (int index = 0; index < 256; ++index) {
#pragma omp task depend(mutexinoutset : counts[index % 4][0])
      ++counts[index % 4][0];
    }
#pragma omp taskwait
  }
  EXPECT_EQ(counts[0][0] + counts[1][0] + counts[2][0] + counts[3][0], repetitions * 256);
  return repetitions * 256;
}

static const struct Row kRows[] = {
    {"untied", untied},           {"priority", with_priority},    {"undeferred", undeferred},
    {"detached", detached},       {"large-data", large_data},     {"microsecond", microsecond},
    {"all-produce", all_produce}, {"one-and-wait", one_and_wait}, {"one-each-barrier", one_each_barrier},
    {"reduce-few", reduce_few},   {"reduce-many", reduce_many},   {"short-taskloop", short_taskloop},
    {"chain-short", chain_short}, {"chain-long", chain_long},     {"fan-narrow", fan_narrow},
    {"fan-wide", fan_wide},       {"task-stencil", stencil},      {"mutexinoutset", mutually_exclusive},
};

BENCH_MAIN_ON_SPREAD_TEAM(kRows)
