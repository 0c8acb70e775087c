// The cost of target constructs on a device that is the host's processors.

#include "harness.h"
#include "small_map.h"
#include "spread.h"

enum { kLength = 256, kLargeBytes = 4 << 20 };

struct Series {
  int length;
  double* values;
};
#pragma omp declare mapper(struct Series series) map(series, series.values[0 : series.length])

static double sums[kLength];

static long resident_launch(long repetitions) {
  long first[8] = {0};
  long second[8] = {1};
  long third[8] = {2};
#pragma omp target data map(first, second, third)
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target map(first, second, third)
    first[0] += second[0] + third[0];
  }
  EXPECT_EQ(first[0], 3 * repetitions);
  return repetitions;
}

static long teams_loop(long repetitions) {
  memset(sums, 0, sizeof sums);
#pragma omp target data map(sums)
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target teams distribute parallel for
    for (int index = 0; index < kLength; ++index) sums[index] += index;
  }
  for (int index = 0; index < kLength; ++index) EXPECT_EQ(sums[index], index * repetitions);
  return repetitions;
}

static long nowait_chain(long repetitions) {
  long count[1] = {0};
#pragma omp target data map(count)
  {
    for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target nowait depend(inout : count) map(count)
      ++count[0];
    }
#pragma omp taskwait
  }
  EXPECT_EQ(count[0], repetitions);
  return repetitions;
}

static long large_map(long repetitions) {
  enum { kCount = kLargeBytes / sizeof(long) };
  static long* data;
  if (data == NULL) data = calloc(kCount, sizeof *data);
  data[0] = data[kCount - 1] = 0;
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target map(data[0 : kCount])
    {
      ++data[0];
      ++data[kCount - 1];
    }
  }
  EXPECT_EQ(data[0] + data[kCount - 1], 2 * repetitions);
  return repetitions;
}

static long through_mapper(long repetitions, int count) {
  static struct Series* all;
  if (all == NULL) {
    all = malloc((size_t)count * sizeof *all);
    for (int index = 0; index < count; ++index) all[index] = (struct Series){4, calloc(4, sizeof(double))};
  }
  const double before = all[count - 1].values[3];
  for (long repetition = 0; repetition < repetitions; ++repetition) {
#pragma omp target map(all[0 : count])
    for (int index = 0; index < count; ++index) all[index].values[3] += 1;
  }
  EXPECT_EQ(all[0].values[3], before + (double)repetitions);
  EXPECT_EQ(all[count - 1].values[3], before + (double)repetitions);
  return repetitions * count;
}

static long mapper(long repetitions) { return through_mapper(repetitions, 4096); }
static long mapper_million(long repetitions) { return through_mapper(repetitions, 1000000); }

static long concurrent_launches(long repetitions) {
#pragma omp parallel
  resident_launch(repetitions);
  return repetitions;
}

static const struct Row rows[] = {
    {"launch", resident_launch},
    {"teams", teams_loop},
    {"nowait", nowait_chain},
    {"large-map", large_map},
    {"mapper", mapper},
    {"mapper-million", mapper_million},
    {"concurrent", concurrent_launches},
    {"small-map", small_map},
    {"whole-run", small_map},
};

int main(int argc, char** argv) {
  if (argc > 1 && (strcmp(argv[1], "teams") == 0 || strcmp(argv[1], "concurrent") == 0)) spread_team();
  return bench_main(argc, argv, rows, sizeof rows / sizeof rows[0]);
}
