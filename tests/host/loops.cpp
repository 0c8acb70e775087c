// Every schedule gives each iteration to one thread, for every type and direction of loop.
// RUN: %check-everywhere

#include <omp.h>
#include <sched.h>

#include <atomic>
#include <climits>
#include <cstring>
#include <initializer_list>

#include "check.h"

namespace {

constexpr int kMost = 1000;
int visits[kMost];

void visit(long long number) {
#pragma omp atomic
  ++visits[number];
}

void expect_visits(int count, int times) {
  for (int number = 0; number < kMost; ++number) {
    EXPECT_EQ(visits[number], number < count ? times : 0);
    visits[number] = 0;
  }
}

template <typename T, int kStep>
void rise_and_fall(T low, int count) {
  const T high = low + static_cast<T>(count) * kStep;
  T last_rising = 0;
  T last_falling = 0;
#pragma omp parallel
  {
#pragma omp for schedule(runtime) lastprivate(last_rising) nowait
    for (T value = low; value < high; value += kStep) visit(((last_rising = value) - low) / kStep);
#pragma omp for schedule(monotonic : runtime) lastprivate(last_falling)
    for (T value = high; value > low; value -= kStep) visit((high - (last_falling = value)) / kStep);
  }
  expect_visits(count, 2);
  if (count > 0) EXPECT(last_rising == high - kStep && last_falling == low + kStep);
}

void runtime_schedules() {
  for (const omp_sched_t kind : {omp_sched_static, omp_sched_dynamic, omp_sched_guided, omp_sched_auto}) {
    for (const int chunk : {0, 1, 7, INT_MAX}) {
      omp_set_schedule(kind, chunk);
      for (const int count : {0, 1, 5, kMost}) {
        rise_and_fall<int, 1>(-300, count);
#ifdef __clang__  // GCC gives its runtime a rising step for such a loop when it falls.
        rise_and_fall<unsigned, 3>(UINT_MAX - 5000, count);
#endif
        rise_and_fall<long, 1000003>(LONG_MIN + 5, count);
        rise_and_fall<unsigned long long, 2>(ULLONG_MAX - 5000, count);
      }
    }
  }
}

void static_chunks_go_round(int chunk) {
  int last = -1;
#pragma omp parallel for schedule(static, chunk) lastprivate(last)
  for (int number = 0; number < kMost; ++number) {
    EXPECT_EQ(omp_get_thread_num(), number / chunk % omp_get_num_threads());
    visit(last = number);
  }
  expect_visits(kMost, 1);
  EXPECT_EQ(last, kMost - 1);
}

void combined_constructs() {
#pragma omp parallel for schedule(dynamic, 3)
  for (int number = 0; number < kMost; ++number) visit(number);
#pragma omp parallel for schedule(guided)
  for (int number = 0; number < kMost; ++number) visit(number);
#pragma omp parallel for collapse(2) schedule(dynamic)
  for (int row = 0; row < 10; ++row) {
    for (int column = 0; column < 100; ++column) visit(row * 100 + column);
  }
  int previous = -1;
#pragma omp parallel for schedule(monotonic : dynamic) firstprivate(previous)
  for (int number = 0; number < kMost; ++number) {
    EXPECT(number > previous);
    visit(previous = number);
  }
  expect_visits(kMost, 4);
}

// Far more constructs than the team has slots for, with one thread lagging.
void many_loops_without_barriers() {
#pragma omp parallel
  for (int loop = 0; loop < 200; ++loop) {
    if (omp_get_thread_num() == loop / 50) sched_yield();
#pragma omp for schedule(dynamic) nowait
    for (int number = 0; number < 100; ++number) visit(number);
  }
  expect_visits(100, 200);
}

// A thread that comes late finds its share done, and one that is held up keeps only its chunk.
void dynamic_loops_balance() {
  std::atomic<int> done{0};
#pragma omp parallel num_threads(3)
  {
    while (omp_get_thread_num() == 2 && done < kMost) sched_yield();
#pragma omp for schedule(dynamic)
    for (int number = 0; number < kMost; ++number) {
      while (number == 0 && done < kMost - 1) sched_yield();
      ++done;
    }
  }
  EXPECT_EQ(done, kMost);
}

void ordered_regions() {
  for (const omp_sched_t kind : {omp_sched_static, omp_sched_dynamic, omp_sched_guided}) {
    for (const int chunk : {0, 3}) {
      omp_set_schedule(kind, chunk);
      int next = 0;
#pragma omp parallel for ordered schedule(runtime)
      for (int number = 0; number < 200; ++number) {
        if (number % 5 != 0 && number % 5 != 1) continue;
#pragma omp ordered
        {
          EXPECT_EQ(number, next);
          next += number % 5 == 0 ? 1 : 4;
        }
      }
      EXPECT_EQ(next, 200);
    }
  }
}

// Pascal's triangle, by rows that wait for each other.
void doacross() {
  static long paths[20][20];
#pragma omp parallel for ordered(2) schedule(dynamic)
  for (int row = 0; row < 20; ++row) {
    for (int column = 38; column >= 0; column -= 2) {
#pragma omp ordered depend(sink : row - 1, column) depend(sink : row, column + 2)
      const int place = 19 - column / 2;
      paths[row][place] = row == 0 || place == 0 ? 1 : paths[row - 1][place] + paths[row][place - 1];
#pragma omp ordered depend(source)
    }
  }
  EXPECT_EQ(paths[19][19], 35345263800);
}

// Three sinks, in a nest whose rows are short or long.
void doacross_block(int width) {
  static int depth[8][4][200];
  std::memset(depth, 0, sizeof depth);
#pragma omp parallel for ordered(3) schedule(static, 1)
  for (int x = 1; x < 8; ++x) {
    for (int y = 1; y < 4; ++y) {
      for (int z = 1; z <= width; ++z) {
#pragma omp ordered depend(sink : x - 1, y, z) depend(sink : x - 2, y, z) depend(sink : x, y, z - 1)
        EXPECT(x < 2 || depth[x - 1][y][z] == x + y + z - 1);
        EXPECT(x < 3 || depth[x - 2][y][z] == x + y + z - 2);
        if (z % 16 == x) sched_yield();
        depth[x][y][z] = x + y + z;
#pragma omp ordered depend(source)
      }
    }
  }
}

// An `ordered` clause makes the schedule monotonic, though Clang does not say so for a doacross nest.
void doacross_chunks_come_in_order() {
  std::atomic<int> done{0};
  int previous = -1;
#pragma omp parallel for ordered(1) schedule(dynamic) num_threads(2) firstprivate(previous)
  for (int number = 0; number < kMost; ++number) {
    EXPECT(number > previous);
    previous = number;
    while (number == 0 && done < kMost - 1) sched_yield();
    ++done;
#pragma omp ordered depend(source)
  }
}

// With this many threads, those who wait for an iteration go straight to sleep.
void crowded_team_takes_turns() {
  int turn = 0;
#pragma omp parallel num_threads(5 * omp_get_num_procs())
  {
#pragma omp for ordered schedule(static, 3)
    for (int index = 0; index < 300; ++index) {
#pragma omp ordered
      EXPECT_EQ(turn++, index);
    }
#pragma omp for ordered(1) schedule(static, 1)
    for (int index = 0; index < 300; ++index) {
#pragma omp ordered depend(sink : index - 1)
      EXPECT_EQ(turn++, 300 + index);
#pragma omp ordered depend(source)
    }
  }
}

void scan_and_conditional_lastprivate() {
  int sums[kMost];
  int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int number = 0; number < kMost; ++number) {
    sum += number;
#pragma omp scan inclusive(sum)
    sums[number] = sum;
  }
  for (int number = 0; number < kMost; ++number) EXPECT_EQ(sums[number], number * (number + 1) / 2);

  static int last;
#pragma omp parallel
#pragma omp for lastprivate(conditional : last) schedule(dynamic)
  for (int number = 0; number < kMost; ++number) {
    if (number % 300 == 7) last = number;
  }
  EXPECT_EQ(last, 907);
}

}  // namespace

int main() {
  runtime_schedules();
  for (const int chunk : {1, 13, 600, INT_MAX / 16}) static_chunks_go_round(chunk);
  combined_constructs();
  many_loops_without_barriers();
  dynamic_loops_balance();
  ordered_regions();
  doacross();
  for (const int width : {3, 11, 199}) doacross_block(width);
  doacross_chunks_come_in_order();
  crowded_team_takes_turns();
  scan_and_conditional_lastprivate();
}
