// What a kernel gets beyond OpenMP's constructs: constructors, allocation, maths, and copies of every size.
// RUN: %check-on-emu -O0 -l:libatomic.a -fopenmp-extensions
// RUN: %check-on-emu -O2 -l:libatomic.a -fopenmp-extensions

#include <ompx.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

#include "shapes.h"

namespace {

#pragma omp begin declare target
volatile int seed = 3;

struct Scaled {
  explicit Scaled(int factor) noexcept : value(seed * factor) {}
  ~Scaled() { seed = 0; }
  int value;
};

Scaled first(5);
Scaled second(first.value);

struct Shape {
  virtual ~Shape() = default;
  virtual int corners() const = 0;
};

struct Square : Shape {
  int corners() const override { return 4; }
};

/// Needs more than the 1 KiB of stack that a GPU thread starts with.
int depth_of(int levels) {
  volatile int frame[16];
  frame[levels % 16] = 1;
  return levels == 0 ? 0 : depth_of(levels - 1) + frame[levels % 16];
}
#pragma omp end declare target

void objects(int levels) {
  int constructed = 0, corners = 0, depth = 0;
#pragma omp target map(constructed, corners, depth)
  {
    constructed = second.value;
    const Shape* volatile shape = new Square;
    corners = shape->corners();
    delete shape;
    depth = depth_of(levels);
  }
  EXPECT(constructed == 45 && corners == 4 && depth == levels);
}

void allocators() {
  int right = 0;
#pragma omp target parallel num_threads(40) reduction(+ : right)
  {
    auto* numbers = static_cast<int*>(omp_aligned_calloc(256, 10, sizeof(int), omp_default_mem_alloc));
    right += reinterpret_cast<std::uintptr_t>(numbers) % 256 == 0 && numbers[9] == 0;
    numbers[9] = omp_get_thread_num();
    numbers = static_cast<int*>(omp_realloc(numbers, 4000, omp_default_mem_alloc, omp_default_mem_alloc));
    right += numbers[9] == omp_get_thread_num();
    omp_free(numbers, omp_default_mem_alloc);
  }
  EXPECT_EQ(right, 80);
}

void default_allocator() {
  bool aligned = false;
#pragma omp target map(aligned)
  {
    omp_alloctrait_t trait{omp_atk_alignment, 4096};
    omp_set_default_allocator(omp_init_allocator(omp_default_mem_space, 1, &trait));
    void* block = omp_alloc(1, omp_null_allocator);
    aligned = reinterpret_cast<std::uintptr_t>(block) % 4096 == 0;
    omp_free(block, omp_get_default_allocator());
  }
  EXPECT(aligned);
}

int count_constructions(int* count) {
  static const int once = ++*count;
  return once;
}

void wide_atomics_and_statics() {
  _Complex double sum = 0;
  int constructions = 0;
#pragma omp target teams distribute parallel for num_teams(3) map(sum, constructions)
  for (int i = 0; i < 200; ++i) {
    const _Complex double term = {static_cast<double>(count_constructions(&constructions)), 2};
#pragma omp atomic
    sum += term;
  }
  EXPECT(__real__ sum == 200 && __imag__ sum == 400 && constructions == 1);
}

void text(int length) {
  char word[] = "heddle", copy[8] = {};
  long found = 0;
#pragma omp target map(word, copy, found)
  {
    std::strncpy(copy, word, length);
    found = std::find(word, word + length, 'd') - word + 10 * (std::strchr(word, 'l') - word) +
            100L * (std::strncmp(copy, word, length) == 0) + 1000L * std::abs(-length);
  }
  EXPECT(found == 3142 && std::strcmp(copy, "hed") == 0);
}

void bare_kernel() {
  double sums[2][2] = {};
  unsigned long votes = 0;
#pragma omp target teams ompx_bare num_teams(2) thread_limit(64) map(sums, votes)
  {
    double value = ompx_block_id_x() * ompx_block_dim_x() + ompx_thread_id_x() + ompx_thread_id_y();
    for (unsigned distance = 16; distance > 0; distance /= 2) value += ompx_shfl_down_sync_d(~0UL, value, distance, 32);
    if (ompx_thread_id_x() % 32 == 0) sums[ompx_block_id_x()][ompx_thread_id_x() / 32] = value;
    ompx_sync_block_acq_rel();
    const unsigned long own = ompx_ballot_sync(~0UL, ompx_thread_id_x() < ompx_grid_dim_x());
    if (ompx_block_id_x() == 0 && ompx_thread_id_x() == 0) votes = own + static_cast<unsigned long>(sums[0][1]);
  }
  EXPECT(sums[1][1] == 496 + 96 * 32 && votes == 3 + 496 + 32 * 32);
}

void evaluate(double x, double* results) {
  const std::complex<double> z = std::complex<double>(x, 2) * std::complex<double>(1, x) / std::complex<double>(3, x);
  const auto narrow = static_cast<float>(x);
  const double values[] = {std::sin(x),       std::exp(x),
                           std::pow(x, 2.5),  std::atan2(x, 2),
                           std::log10(x),     std::erf(x),
                           std::cbrt(x),      std::sqrt(x),
                           std::fmod(x, 0.3), std::cos(narrow),
                           std::tanh(narrow), z.real(),
                           z.imag(),          static_cast<double>(std::lround(x))};
  for (const double value : values) *results++ = value;
}

void maths(double x) {
  constexpr int kCount = 14;
  double on_host[kCount], on_device[kCount];
  evaluate(x, on_host);
#pragma omp target map(from : on_device)
  evaluate(x, on_device);
  for (int i = 0; i < kCount; ++i) EXPECT(std::abs(on_device[i] - on_host[i]) < 1e-6 * std::abs(on_host[i]));
}

void copies() {
  for (const int length : {1, 63, 16384, 16385, 1 << 20}) {
    std::vector<int> numbers(length);
    std::iota(numbers.begin(), numbers.end(), 0);
    int* data = numbers.data();
#pragma omp target teams distribute parallel for map(data[0 : length])
    for (int i = 0; i < length; ++i) data[i] += i;
    for (int i = 0; i < length; ++i) EXPECT_EQ(data[i], 2 * i);
  }
}

}  // namespace

int main() {
  expect_device();
  objects(30);
  allocators();
  default_allocator();
  wide_atomics_and_statics();
  text(3);
  bare_kernel();
  maths(1.7);
  copies();
}
