// How a taskloop divides its iterations, and what its tasks start with.
// RUN: %check-everywhere

#include <omp.h>

#include <climits>
#include <initializer_list>
#include <vector>

#include "check.h"

namespace {

constexpr int kMost = 5000;

/// For each iteration, how many its task had run before it, plus one.
int places[kMost];

struct Sizes {
  int tasks = 0;
  int smallest = INT_MAX;
  int largest = 0;
};

Sizes take_sizes(int count) {
  Sizes sizes;
  for (int number = 0; number < kMost; ++number) {
    const int place = places[number];
    EXPECT_EQ(place > 0, number < count);
    if (number < count && (number + 1 == count || places[number + 1] != place + 1)) {
      ++sizes.tasks;
      sizes.smallest = place < sizes.smallest ? place : sizes.smallest;
      sizes.largest = place > sizes.largest ? place : sizes.largest;
    }
    places[number] = 0;
  }
  return sizes;
}

void divide(int count, int grain) {
  int place = 0;
#pragma omp taskloop grainsize(grain) firstprivate(place)
  for (int number = 0; number < count; ++number) places[number] += ++place;
  Sizes sizes = take_sizes(count);
  EXPECT(sizes.smallest >= (count < grain ? count : grain) && sizes.largest < 2 * grain);

#pragma omp taskloop num_tasks(grain) firstprivate(place) nogroup
  for (unsigned long long value = ULLONG_MAX; value > ULLONG_MAX - 3ULL * count; value -= 3) {
    places[(ULLONG_MAX - value) / 3] += ++place;
  }
#pragma omp taskwait
  EXPECT_EQ(take_sizes(count).tasks, count < grain ? count : grain);

#pragma omp taskloop grainsize(strict : grain) firstprivate(place) if (count % 2 == 0)
  for (long value = -7; value < 2L * count - 7; value += 2) places[(value + 7) / 2] += ++place;
  sizes = take_sizes(count);
  EXPECT(sizes.tasks == (count + grain - 1) / grain && sizes.largest <= grain);
}

void clauses() {
  long sum = 3;
  int last = 0;
  std::vector<int> values{1, 2, 3};
#pragma omp taskloop grainsize(1) reduction(+ : sum) lastprivate(last)
  for (int number = 0; number < 1000; ++number) sum += last = number;
  EXPECT(sum == 499503 && last == 999);

#pragma omp taskloop reduction(+ : sum)
  for (int number = last; number < 0; ++number) ++sum;
  EXPECT_EQ(sum, 499503);

  // The copies are made before the creator goes on.
  int first = 1;
#pragma omp taskloop num_tasks(50) firstprivate(values) nogroup
  for (int number = 0; number < 50; ++number) EXPECT_EQ(values.size(), 3);
#pragma omp taskloop num_tasks(50) firstprivate(first) nogroup
  for (int number = 0; number < 50; ++number) EXPECT_EQ(first, 1);
  values.clear();
  *static_cast<volatile int*>(&first) = 2;
#pragma omp taskwait
}

}  // namespace

int main() {
  divide(100, 7);
#pragma omp parallel
#pragma omp single
  {
    for (const int count : {0, 1, 10, 999, kMost}) {
      for (const int grain : {1, 7, 1000}) divide(count, grain);
    }
    clauses();
  }
}
