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

static long mapper(long repetitions) {
  const int count = 4096;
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

static long concurrent_launches(long repetitions) {
#pragma omp parallel
  resident_launch(repetitions);
  return repetitions;
}

/// Launches that each map one of `count` blocks which are all present, or else a block that is not.
static long among_mappings(long repetitions, long count, int maps_new_block) {
  enum { kWords = 4, kLargePrime = 7919 };
  static long* blocks;
  if (blocks == NULL) {
    blocks = calloc((size_t)count + 1, kWords * sizeof *blocks);
    for (long index = 0; index < count; ++index) {
#pragma omp target enter data map(to : blocks[index * kWords : 1])
    }
  }
  static long turn;
  long launches = 0;
  for (long repetition = 0; repetition < repetitions; ++repetition) {
    long* block = blocks + (turn++ * kLargePrime % count) * kWords + (maps_new_block ? 2 : 0);
    const long before = block[0];
#pragma omp target map(always, tofrom : block[0 : 1])
    ++block[0];
    launches += block[0] - before;
  }
  EXPECT_EQ(launches, repetitions);
  return repetitions;
}

static long among_ten(long repetitions) { return among_mappings(repetitions, 10, 0); }
static long among_thousands(long repetitions) { return among_mappings(repetitions, 10000, 0); }
static long among_million(long repetitions) { return among_mappings(repetitions, 1000000, 0); }
static long new_among_million(long repetitions) { return among_mappings(repetitions, 1000000, 1); }

/// Sends the first `columns` of every row of a matrix to the device.
#define STRIDED_ROW(name, rows, columns)                                   \
  static long name(long repetitions) {                                     \
    static double matrix[rows][2 * (columns)];                             \
    double seen = 0;                                                       \
    PRAGMA(omp target data map(alloc : matrix)) {                          \
      for (long repetition = 1; repetition <= repetitions; ++repetition) { \
        matrix[(rows) - 1][0] = (double)repetition;                        \
        PRAGMA(omp target update to(matrix [0:(rows)] [0:(columns)]))      \
      }                                                                    \
      PRAGMA(omp target map(from : seen)) seen = matrix[(rows) - 1][0];    \
    }                                                                      \
    EXPECT_EQ(seen, repetitions);                                          \
    return repetitions;                                                    \
  }

STRIDED_ROW(strided_small, 16, 2)
STRIDED_ROW(strided_large, 2000, 64)

static long from_many_threads(long repetitions) {
  enum { kThreads = 32 };
#pragma omp parallel num_threads(kThreads)
  small_map(repetitions);
  return repetitions * kThreads;
}

static const struct Row rows[] = {
    {"launch", resident_launch},
    {"teams", teams_loop},
    {"nowait", nowait_chain},
    {"large-map", large_map},
    {"mapper", mapper},
    {"concurrent", concurrent_launches},
    {"small-map", small_map},
    {"among-ten", among_ten},
    {"among-thousands", among_thousands},
    {"among-million", among_million},
    {"new-among-million", new_among_million},
    {"strided-small", strided_small},
    {"strided-large", strided_large},
    {"many-threads", from_many_threads},
    {"whole-run", small_map},
};

int main(int argc, char** argv) {
  if (argc > 1 && (strcmp(argv[1], "teams") == 0 || strcmp(argv[1], "concurrent") == 0)) spread_team();
  return bench_main(argc, argv, rows, sizeof rows / sizeof rows[0]);
}
