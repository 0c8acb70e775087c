// Times OpenMP kernels on Heddle beside CUDA C++, in one process and on the same resident arrays, and prints Markdown.
#include "../harness.h"

#include <math.h>
#include <omp.h>

#include "peers.h"

enum { kLongest = 1 << 28, kRounds = 31 };

static double *a, *b, *c;
static float* narrow;
static int* counter;
static int length;
static double sum;

#define ON_DEVICE(pointer) omp_get_mapped_ptr(pointer, 0)

static void triad(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < length; ++i) a[i] = b[i] + 3 * c[i];
}

static void sum_doubles_of(const double* values) {
  double total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < length; ++i) total += values[i];
  sum = total;
}

static void sum_doubles(void) { sum_doubles_of(b); }

static void sum_floats(void) {
  float total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < length; ++i) total += narrow[i];
  sum = total;
}

static void increment(void) {
#pragma omp target
  ++counter[0];
}

/// Looked up once, so that CUDA's rows do not pay for it.
static struct {
  double *a, *b, *c;
  float* narrow;
  int* counter;
} device;

static void peer_triad_256(void) { cuda_triad(device.a, device.b, device.c, length, 256); }
static void peer_triad_1024(void) { cuda_triad(device.a, device.b, device.c, length, 1024); }
static void peer_sum_doubles(void) { sum = cub_sum_doubles(device.b, length); }
static void peer_sum_floats(void) { sum = cub_sum_floats(device.narrow, length); }
static void peer_increment(void) { driver_increment(device.counter); }

/// Irregular values between 0 and 1, each 2^16 of which add up to the same.
static void fill(void) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < kLongest; ++i) {
    a[i] = NAN;
    b[i] = narrow[i] = (float)((unsigned)i * 40503U % 65536) / 65535;
    c[i] = (double)((unsigned)i * 9973U % 65536) / 65535;
  }
#pragma omp target
  counter[0] = 0;
}

static void check_sum(void) { EXPECT(fabs(sum / length - 0.5) < 1e-4); }

static void check_triad(void) {
  sum_doubles_of(a);
  sum /= 4;
  check_sum();
}

static void check_increment(void) {
#pragma omp target update from(counter[0 : 1])
  EXPECT_EQ(counter[0], 1);
}

enum { kMostSides = 3 };

struct Contest {
  const char* name;
  int length;
  int bytes_each;
  int repetitions;
  void (*check)(void);
  void (*sides[kMostSides])(void);  ///< Heddle's, and then CUDA's, of which the best counts.
};

static const struct Contest kContests[] = {
    {"triad, 2^28 doubles", 1 << 28, 24, 3, check_triad, {triad, peer_triad_256, peer_triad_1024}},
    {"triad, 2^25 doubles", 1 << 25, 24, 10, check_triad, {triad, peer_triad_256, peer_triad_1024}},
    {"sum, 2^28 doubles", 1 << 28, 8, 5, check_sum, {sum_doubles, peer_sum_doubles}},
    {"sum, 2^25 doubles", 1 << 25, 8, 20, check_sum, {sum_doubles, peer_sum_doubles}},
    {"sum, 2^28 floats", 1 << 28, 4, 5, check_sum, {sum_floats, peer_sum_floats}},
    {"launch and wait", 0, 0, 500, check_increment, {increment, peer_increment}},
};

static void print_cell(const struct Contest* contest, double seconds) {
  printf(" | %.2f us", seconds * 1e6);
  if (contest->length != 0) printf(", %.0f GB/s", (double)contest->length * contest->bytes_each / seconds * 1e-9);
}

static void run(const struct Contest* contest) {
  const int sides = contest->sides[2] != NULL ? 3 : 2;
  double times[kMostSides][kRounds];
  length = contest->length;
  for (int side = 0; side < sides; ++side) {
    fill();
    contest->sides[side]();
    contest->check();
  }
  for (int round = 0; round < kRounds; ++round) {
    for (int side = 0; side < sides; ++side) {
      const double start = bench_now();
      for (int i = 0; i < contest->repetitions; ++i) contest->sides[side]();
      times[side][round] = (bench_now() - start) / contest->repetitions;
    }
  }
  for (int side = 0; side < sides; ++side) qsort(times[side], kRounds, sizeof(double), bench_compare);
  const double heddle = times[0][kRounds / 2], cuda = fmin(times[1][kRounds / 2], times[sides - 1][kRounds / 2]);
  printf("| %s", contest->name);
  print_cell(contest, heddle);
  print_cell(contest, cuda);
  printf(" | %.2f |\n", cuda / heddle);
}

int main(void) {
  // The host's copies are never touched, and so take no memory.
  a = malloc(kLongest * sizeof *a);
  b = malloc(kLongest * sizeof *b);
  c = malloc(kLongest * sizeof *c);
  narrow = malloc(kLongest * sizeof *narrow);
  counter = malloc(sizeof *counter);
  EXPECT(a && b && c && narrow && counter);
#pragma omp target enter data map(alloc : a[0 : kLongest], b[0 : kLongest], c[0 : kLongest], narrow[0 : kLongest], \
                                      counter[0 : 1])
  device.a = ON_DEVICE(a);
  device.b = ON_DEVICE(b);
  device.c = ON_DEVICE(c);
  device.narrow = ON_DEVICE(narrow);
  device.counter = ON_DEVICE(counter);

  printf("%s; medians of %d alternating rounds.\n\n", cuda_device_name(), kRounds);
  printf("| Row | Heddle | CUDA C++ | Heddle's speed over CUDA's |\n|---|--:|--:|--:|\n");
  for (size_t i = 0; i < sizeof kContests / sizeof kContests[0]; ++i) run(&kContests[i]);
}
