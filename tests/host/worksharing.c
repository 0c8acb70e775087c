// Sections, single and masked regions, critical sections, locks and reductions.
// RUN: %check-everywhere -latomic
// RUN: env OMP_NUM_THREADS=19 %run %t.clang-22

#include <omp.h>
#include <pthread.h>

#include "check.h"

enum { kRounds = 200 };

static void sections(void) {
  int runs[3] = {0};
  int last = 0;
#pragma omp parallel
  for (int round = 0; round < kRounds; ++round) {
#pragma omp sections lastprivate(last)
    {
#pragma omp section
      last = ++runs[0] + 1000;
#pragma omp section
      last = ++runs[1] + 2000;
#pragma omp section
      last = ++runs[2] + 3000;
    }
  }
#pragma omp parallel sections
  {
#pragma omp section
    ++runs[0];
#pragma omp section
    runs[1] += 2;
  }
  EXPECT(runs[0] == kRounds + 1 && runs[1] == kRounds + 2 && runs[2] == kRounds && last == kRounds + 3000);
}

static void single_and_masked(void) {
  int singles[kRounds] = {0};
  int masked = 0;
#pragma omp parallel
  {
    for (int round = 0; round < kRounds; ++round) {
#pragma omp single nowait
      ++singles[round];
    }
    for (int round = 0; round < kRounds; ++round) {
      int value = -1;
#pragma omp single copyprivate(value)
      value = round;
      EXPECT_EQ(value, round);
    }
#pragma omp masked filter(omp_get_num_threads() - 1)
    masked += omp_get_thread_num() + 1;
  }
  for (int round = 0; round < kRounds; ++round) EXPECT_EQ(singles[round], 1);
  EXPECT_EQ(masked, omp_get_max_threads());
}

static void exclusion(void) {
  volatile long counts[4] = {0};
  long double wide = 0;
  omp_lock_t lock;
  omp_nest_lock_t nest_lock;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nest_lock);
#pragma omp parallel for
  for (int round = 0; round < 20000; ++round) {
#pragma omp critical
    {
      counts[0] += 1;
#pragma omp critical(inner) hint(omp_sync_hint_contended)
      counts[1] += 1;
    }
    if (!omp_test_lock(&lock)) omp_set_lock(&lock);
    counts[2] += 1;
    omp_unset_lock(&lock);
    omp_set_nest_lock(&nest_lock);
    EXPECT_EQ(omp_test_nest_lock(&nest_lock), 2);
    omp_unset_nest_lock(&nest_lock);
    counts[3] += 1;
    omp_unset_nest_lock(&nest_lock);
#pragma omp atomic
    wide += 1;
  }
  for (int kind = 0; kind < 4; ++kind) EXPECT_EQ(counts[kind], 20000);
  EXPECT_EQ(wide, 20000);
  omp_destroy_lock(&lock);
  omp_destroy_nest_lock(&nest_lock);
}

// They belong to a task, not to its thread, and may be released in any order.
static void nest_locks(void) {
  omp_nest_lock_t locks[3];
  for (int index = 0; index < 3; ++index) {
    omp_init_nest_lock(&locks[index]);
    omp_set_nest_lock(&locks[index]);
  }
  omp_unset_nest_lock(&locks[0]);
  EXPECT_EQ(omp_test_nest_lock(&locks[2]), 2);
#pragma omp task if (0) shared(locks)
  {
    EXPECT_EQ(omp_test_nest_lock(&locks[1]), 0);
    EXPECT_EQ(omp_test_nest_lock(&locks[0]), 1);
    omp_unset_nest_lock(&locks[0]);
  }
}

typedef struct {
  int value, place;
} Best;
#pragma omp declare reduction(best:Best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out) \
    initializer(omp_priv = {-1, -1})

static void reductions(void) {
  for (int round = 0; round < 20; ++round) {
    long sum = 5;
    int histogram[10] = {0};
    Best best = {-1, -1};
#pragma omp parallel
    {
#pragma omp for reduction(+ : sum, histogram)
      for (int number = 0; number < 1000; ++number) {
        sum += number;
        ++histogram[number % 10];
      }
      EXPECT_EQ(sum, 499505);
#pragma omp for reduction(best : best) nowait
      for (int number = 0; number < 101; ++number) {
        if (number * 37 % 101 > best.value) best = (Best){number * 37 % 101, number};
      }
    }
    for (int digit = 0; digit < 10; ++digit) EXPECT_EQ(histogram[digit], 100);
    EXPECT(best.value == 100 && best.place == 30);
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads = 1;
    EXPECT_EQ(threads, omp_get_max_threads());
  }
}

enum { kBins = 64 };
static long bins[kBins];

static void* reduce_into_bins(void* unused) {
  for (int round = 0; round < kRounds; ++round) {
#pragma omp parallel num_threads(2) reduction(+ : bins)
    for (int bin = omp_get_thread_num(); bin < kBins; bin += omp_get_num_threads()) ++bins[bin];
  }
  return unused;
}

static void teams_reduce_into_one_variable(void) {
  pthread_t other;
  EXPECT_EQ(pthread_create(&other, NULL, reduce_into_bins, NULL), 0);
  reduce_into_bins(NULL);
  pthread_join(other, NULL);
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  reduce_into_bins(NULL);
  for (int bin = 0; bin < kBins; ++bin) EXPECT_EQ(bins[bin], 4 * kRounds);
}

int main(void) {
  sections();
  single_and_masked();
  exclusion();
  nest_locks();
  reductions();
  teams_reduce_into_one_variable();
}
