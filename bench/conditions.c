// What a program meets outside a tight loop on an idle machine: serial phases, neighbours, a quota, and its own start.
#include "harness.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spread.h"
#include "tally.h"

static const long kMillisecond = 1000000;  // In steps of `compute`, roughly.

/// Times only the region. The serial work is from `least` steps up to `least + spread`.
static long wake(long repetitions, long least, long spread) {
  static unsigned seed = 1;
  for (long round = 0; round < repetitions; ++round) {
    const double began = bench_now();
    compute(least + rand_r(&seed) % (spread + 1));
    bench_untimed += bench_now() - began;
#pragma omp parallel
    ++tally;
  }
  const double began = bench_now();
  expect_tallies(repetitions * omp_get_max_threads());
  bench_untimed += bench_now() - began;
  return repetitions;
}

static long wake_after_1(long repetitions) { return wake(repetitions, kMillisecond, 0); }
static long wake_after_10(long repetitions) { return wake(repetitions, 10 * kMillisecond, 0); }
static long wake_after_100(long repetitions) { return wake(repetitions, 100 * kMillisecond, 0); }
static long wake_irregularly(long repetitions) { return wake(repetitions, 5 * kMillisecond, 45 * kMillisecond); }

/// One time step of a solver: a few loops that share out a fixed amount of work, and a reduction.
static void step(long work) {
  enum { kCells = 64 };
  long sum = 0;
#pragma omp parallel
  {
#pragma omp for
    for (int cell = 0; cell < kCells; ++cell) compute(work / 2 / kCells);
#pragma omp for reduction(+ : sum)
    for (int cell = 0; cell < kCells; ++cell) sum += (compute(work / 2 / kCells), cell);
  }
  EXPECT_EQ(sum, sum_below(kCells));
}

static long one_region(long repetitions) {
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  EXPECT_EQ(threads, omp_get_max_threads());
  return repetitions;
}

static long no_region(long repetitions) {
  EXPECT(omp_get_max_threads() > 0);
  return repetitions;
}

static double resident_bytes(void) {
  FILE* file = fopen("/proc/self/smaps_rollup", "r");
  char line[256];
  double kibibytes = 0;
  while (file != NULL && fgets(line, sizeof line, file) != NULL) {
    if (strncmp(line, "Anonymous:", strlen("Anonymous:")) == 0) kibibytes = strtod(strchr(line, ':') + 1, NULL);
  }
  EXPECT(kibibytes > 0);
  fclose(file);
  return 1024 * kibibytes;
}

static double bytes_for_thread(void) {
  enum { kThreads = 256 };
  one_region(1);
  const double before = resident_bytes();
#pragma omp parallel num_threads(kThreads + omp_get_max_threads())
#pragma omp for schedule(dynamic)
  for (int index = 0; index < kThreads; ++index) ++tally;
  EXPECT_EQ(take_tallies(kThreads + omp_get_max_threads()), kThreads);
  return (resident_bytes() - before) / kThreads;
}

/// The tasks all wait for a first one, which ends when they have been weighed. A runtime that holds its creator back
/// before that has fewer in memory, and the first task's patience then ends the wait.
static double bytes_for_task(void) {
  enum { kTasks = 5000 };
  static atomic_int weighed;
  static long gate;
  one_region(1);
  const double before = resident_bytes();
  double after = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    const double patience = bench_now() + 0.05;
#pragma omp task depend(out : gate)
    while (!weighed && bench_now() < patience) continue;
    for (int index = 0; index < kTasks; ++index) {
#pragma omp task depend(in : gate)
      ++tally;
    }
    after = resident_bytes();
    weighed = 1;
  }
  EXPECT_EQ(take_tallies(2), kTasks);
  return (after - before) / kTasks;
}

enum Neighbour { kNobody, kBusyProcess, kTwin };

/// Seconds for each step that one process does. Processes take turns at the cores in long slices, so this counts the
/// steps of both twins over the whole time, where a median of short batches would show only the good ones.
static double seconds_for_step(long work, enum Neighbour neighbour, double seconds) {
  enum { kApart = 16 };
  volatile long* steps = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t parent = getpid();
  const pid_t child = neighbour != kNobody ? fork() : parent;
  EXPECT(steps != MAP_FAILED && child >= 0);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (neighbour == kBusyProcess && getppid() == parent) compute(kMillisecond);
    for (; steps[kApart] % 1024 != 0 || getppid() == parent; ++steps[kApart]) step(work);
    _exit(0);
  }
  for (const double warm = bench_now() + seconds / 4; bench_now() < warm;) step(work);
  const long before = steps[kApart];
  const double began = bench_now();
  for (; bench_now() < began + seconds * 3 / 4; ++steps[0]) step(work);
  const double elapsed = bench_now() - began;
  const long done = steps[0] + steps[kApart] - before;
  if (child != parent) {
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
  }
  return elapsed * (neighbour == kTwin ? 2 : 1) / (double)done;
}

static const struct Row kRows[] = {
    {"wake-1ms", wake_after_1},           {"wake-10ms", wake_after_10}, {"wake-100ms", wake_after_100},
    {"wake-irregular", wake_irregularly}, {"start-only", no_region},    {"start-region", one_region},
};

static int starts_with(const char* text, const char* prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

int main(int argc, char** argv) {
  const char* row = argc == 3 ? argv[1] : "";
  if (starts_with(row, "memory-")) {
    bench_report(strcmp(row, "memory-thread") == 0 ? bytes_for_thread() : bytes_for_task(), "B");
  } else if (starts_with(row, "busy-") || starts_with(row, "twin-") || starts_with(row, "quota-")) {
    const long work = strstr(row, "-short") != NULL ? kMillisecond / 50 : kMillisecond;
    const enum Neighbour neighbour = row[0] == 'b' ? kBusyProcess : row[0] == 't' ? kTwin : kNobody;
    bench_report(1e9 * seconds_for_step(work, neighbour, strtod(argv[2], NULL)), "ns");
  } else {
    if (starts_with(row, "wake-")) spread_team();
    return bench_main(argc, argv, kRows, sizeof kRows / sizeof kRows[0]);
  }
  return 0;
}
