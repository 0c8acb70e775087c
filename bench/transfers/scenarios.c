// Prints, for a team of the given size, a line for each construct: its name, and the mean transfers on its critical
// path, in all and between groups of cores.
#include <omp.h>
#include <stdatomic.h>
#include <unistd.h>

#include "../../tests/support/check.h"
#include "machine.h"

static void fork_team(int threads) {
  machine_start_together(1);
#pragma omp parallel num_threads(threads)
  machine_arrive();
}

static void join_team(int threads) {
#pragma omp parallel num_threads(threads)
  machine_start_together(omp_get_num_threads());
  machine_arrive();
}

static void barrier(int threads) {
#pragma omp parallel num_threads(threads)
  {
    machine_start_together(omp_get_num_threads());
#pragma omp barrier
    machine_arrive();
  }
}

static void reduction(int threads) {
  long sum = 0;
#pragma omp parallel num_threads(threads) reduction(+ : sum)
  {
    machine_start_together(omp_get_num_threads());
    ++sum;
  }
  machine_arrive();
  EXPECT_EQ(sum, threads);
}

/// From the making of one task to its start on another thread, while all others are idle.
static void steal(int threads) {
  static int turn;
  const int producer = (turn += 37) % threads;
#pragma omp parallel num_threads(threads)
  if (omp_get_thread_num() == producer) {
    machine_start_together(1);
#pragma omp task
    machine_arrive();
    machine_await_arrivals(1);
  }
}

static void share_out(int leaves, int threads) {
  for (; leaves > 1; leaves /= 2) {
#pragma omp task
    share_out(leaves / 2, threads);
  }
  machine_arrive();
  machine_await_arrivals(threads);
}

/// From one task that keeps halving its work until every thread has a part.
static void spread(int threads) {
#pragma omp parallel num_threads(threads)
#pragma omp masked
  {
    machine_start_together(1);
    share_out(omp_get_num_threads(), omp_get_num_threads());
  }
}

/// No runtime, but all threads adding to one word: what growth with the team's size looks like.
static void one_counter(int threads) {
  atomic_long counter = 0;
#pragma omp parallel num_threads(threads)
  {
    machine_start_together(omp_get_num_threads());
    ++counter;
    machine_arrive();
  }
  EXPECT_EQ(counter, threads);
}

int main(int argc, char** argv) {
  enum { kWarmUps = 2, kCounted = 4 };
  static const struct {
    const char* name;
    void (*run)(int threads);
  } kScenarios[] = {{"fork", fork_team}, {"join", join_team}, {"barrier", barrier},        {"reduction", reduction},
                    {"steal", steal},    {"spread", spread},  {"one-counter", one_counter}};
  const int threads = argc == 2 ? (int)strtol(argv[1], NULL, 10) : 0;
  EXPECT(threads > 1 && threads <= 256 && (threads & (threads - 1)) == 0);
  for (size_t index = 0; index < sizeof kScenarios / sizeof kScenarios[0]; ++index) {
    struct Chain total = {0, 0};
    for (int round = -kWarmUps; round < kCounted; ++round) {
      kScenarios[index].run(threads);
      if (round < 0) continue;
      total.transfers += machine_longest_chain().transfers;
      total.distant += machine_longest_chain().distant;
    }
    printf("%s %g %g\n", kScenarios[index].name, (double)total.transfers / kCounted, (double)total.distant / kCounted);
  }
  fflush(stdout);
  _exit(0);
}
