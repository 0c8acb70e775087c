// Times OpenMP kernels on Heddle beside CUDA C++, in one process and on the same resident arrays, and prints Markdown.
#include "../harness.h"

#include <math.h>
#include <omp.h>

#include "peers.h"

enum { kLongest = 1 << 28, kRounds = 31, kRow = 1 << 12, kLongestCopy = 1 << 25 };

static double *a, *b, *c;
static float* narrow;
static int* counter;
static double* on_host;  ///< Not mapped, and not pinned.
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

static void stencil(void) {
  const int rows = length / kRow;
#pragma omp target teams distribute parallel for collapse(2)
  for (int y = 1; y < rows - 1; ++y) {
    for (int x = 1; x < kRow - 1; ++x) {
      const int i = y * kRow + x;
      a[i] = b[i - kRow] + b[i - 1] + b[i + 1] + b[i + kRow];
    }
  }
}

static void sum_rows(void) {
#pragma omp target teams distribute
  for (int y = 0; y < length / kRow; ++y) {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int x = 0; x < kRow; ++x) total += b[y * kRow + x];
    a[y] = total;
  }
}

static void map_and_increment(void) {
#pragma omp target teams distribute parallel for map(on_host[0 : length])
  for (int i = 0; i < length; ++i) ++on_host[i];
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
static void peer_stencil(void) { cuda_stencil(device.a, device.b, length / kRow, kRow); }
static void peer_sum_rows(void) { cub_sum_rows(device.a, device.b, length / kRow, kRow); }
static void peer_map_and_increment(void) { cuda_copy_and_increment(on_host, device.a, length); }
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
  for (int i = 0; i < kLongestCopy; ++i) on_host[i] = i;
}

static void check_sum(void) { EXPECT(fabs(sum / length - 0.5) < 1e-4); }

static void check_stencil(void) {
  int wrong = 0;
#pragma omp target teams distribute parallel for reduction(+ : wrong)
  for (int i = kRow; i < length - kRow; ++i) {
    if (i % kRow != 0 && i % kRow != kRow - 1) wrong += a[i] != b[i - kRow] + b[i - 1] + b[i + 1] + b[i + kRow];
  }
  EXPECT_EQ(wrong, 0);
}

static void check_rows(void) {
  length /= kRow;
  sum_doubles_of(a);
  length *= kRow;
  check_sum();
}

static void check_mapped(void) {
  for (int i = 0; i < length; ++i) EXPECT(on_host[i] == i + 1);
}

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
    {"sum, 2^16 doubles", 1 << 16, 0, 200, check_sum, {sum_doubles, peer_sum_doubles}},
    {"stencil with `collapse(2)`, 2^26 doubles", 1 << 26, 16, 5, check_stencil, {stencil, peer_stencil}},
    {"a team sums each row, 2^26 doubles", 1 << 26, 8, 10, check_rows, {sum_rows, peer_sum_rows}},
    {"map, add and copy back 2^25 doubles", 1 << 25, 16, 1, check_mapped, {map_and_increment, peer_map_and_increment}},
    {"the same, 2^18 doubles", 1 << 18, 16, 10, check_mapped, {map_and_increment, peer_map_and_increment}},
    {"the same, 2^9 doubles", 1 << 9, 0, 200, check_mapped, {map_and_increment, peer_map_and_increment}},
    {"launch and wait", 0, 0, 500, check_increment, {increment, peer_increment}},
};

static void print_cell(const struct Contest* contest, double seconds) {
  printf(" | %.2f us", seconds * 1e6);
  if (contest->bytes_each != 0) printf(", %.0f GB/s", (double)contest->length * contest->bytes_each / seconds * 1e-9);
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
  // The host's copies of the first five are never touched, and so take no memory.
  a = malloc(kLongest * sizeof *a);
  b = malloc(kLongest * sizeof *b);
  c = malloc(kLongest * sizeof *c);
  narrow = malloc(kLongest * sizeof *narrow);
  counter = malloc(sizeof *counter);
  on_host = malloc(kLongestCopy * sizeof *on_host);
  EXPECT(a && b && c && narrow && counter && on_host);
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
