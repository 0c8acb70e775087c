// Tasks, and the constructs that wait for them.
// RUN: %check-everywhere
// RUN: env OMP_WAIT_POLICY=passive OMP_NUM_THREADS=4 %run %t.g++

#include <omp.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <thread>

#include "check.h"

namespace {

long fibonacci(int n) {
  if (n < 2) return n;
  long a;
  long b;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) untied
  {
    b = 0;
#pragma omp taskyield
    b += fibonacci(n - 2);
  }
#pragma omp taskwait
  return a + b;
}

std::atomic<int> leaves;

void grow_without_waiting(int depth) {
  if (depth == 0) ++leaves;
  for (int branch = 0; depth > 0 && branch < 3; ++branch) {
#pragma omp task
    grow_without_waiting(depth - 1);
  }
}

void descendants_are_awaited() {
#pragma omp parallel
  {
#pragma omp single
    {
#pragma omp taskgroup
      grow_without_waiting(7);
      EXPECT_EQ(leaves.exchange(0), 2187);
    }
#pragma omp taskgroup
    {
      grow_without_waiting(5);
#pragma omp barrier
      EXPECT_EQ(leaves, 243 * omp_get_num_threads());
#pragma omp barrier
    }
#pragma omp masked
    grow_without_waiting(6);
  }
  EXPECT_EQ(leaves.exchange(0), 243 * omp_get_max_threads() + 729);
}

struct alignas(256) Tracked {
  static inline std::atomic<int> alive;
  explicit Tracked(int its_value) : value(its_value) { ++alive; }
  Tracked(const Tracked& other) : value(other.value) { ++alive; }
  ~Tracked() { --alive; }
  int value;
};

void private_objects() {
#pragma omp parallel
#pragma omp single
  for (int number = 0; number < 1000; ++number) {
    const Tracked object(number);
    char large[3000];
    large[2999] = static_cast<char>(number);
#pragma omp task firstprivate(object, large) if (number % 3 != 0)
    {
      const void* volatile address = &object;
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(address) % 256, 0);
      EXPECT(object.value == number && large[2999] == static_cast<char>(number));
    }
  }
  EXPECT_EQ(Tracked::alive, 0);
}

void final_tasks_include_their_descendants() {
#pragma omp parallel
#pragma omp task final(true)
  {
    bool ran = false;
#pragma omp task shared(ran)
    ran = omp_in_final() != 0;
    EXPECT(ran);
  }
}

// While a task waits, its thread starts only that task's descendants.
void scheduling_constraint(int depth, std::uint32_t path) {
  static thread_local std::uint32_t waiting_path = 0;
  std::uint32_t ancestor = path;
  while (ancestor > waiting_path) ancestor /= 2;
  EXPECT_EQ(ancestor, waiting_path);
  if (depth == 0) return;
  const std::uint32_t outer = waiting_path;
  waiting_path = path;
  for (std::uint32_t branch = 0; branch < 2; ++branch) {
#pragma omp task
    scheduling_constraint(depth - 1, path * 2 + branch);
  }
  if (path % 64 == 0) usleep(1);
#pragma omp taskwait
  waiting_path = outer;
}

void detached_tasks() {
#pragma omp parallel
#pragma omp single
  for (int round = 0; round < 6; ++round) {
    std::atomic<int> step{0};
    omp_event_handle_t event;
#pragma omp task detach(event) depend(out : step) shared(step) if (round % 2 == 0)
    ++step;
#pragma omp task depend(in : step) shared(step)
    EXPECT_EQ(step++, 2);
    std::thread outsider([&step, event, round] {
      usleep(round * 1000);
      ++step;
      omp_fulfill_event(event);
    });
#pragma omp taskwait
    EXPECT_EQ(step, 3);
    outsider.join();
  }
}

void task_reductions() {
  long sum = 1;
  int counts[4] = {0};
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup task_reduction(+ : sum, counts)
  for (int number = 0; number < 1000; ++number) {
#pragma omp task in_reduction(+ : sum, counts)
    {
      ++counts[number % 4];
#pragma omp task in_reduction(+ : sum)
      sum += number;
    }
  }
  EXPECT(sum == 499501 && counts[0] == 250 && counts[3] == 250);

#pragma omp parallel reduction(task, + : sum)
  {
#pragma omp task in_reduction(+ : sum)
    sum += 2;
  }
#pragma omp parallel
#pragma omp for reduction(task, + : sum) schedule(dynamic)
  for (int number = 0; number < 100; ++number) {
#pragma omp task in_reduction(+ : sum)
    sum += 1000;
  }
  EXPECT_EQ(sum, 599501 + 2 * omp_get_max_threads());
}

}  // namespace

int main() {
  EXPECT_EQ(fibonacci(15), 610);
#pragma omp parallel
#pragma omp single
  EXPECT_EQ(fibonacci(24), 46368);
  descendants_are_awaited();
  private_objects();
  final_tasks_include_their_descendants();
#pragma omp parallel
#pragma omp single
  scheduling_constraint(14, 1);
  detached_tasks();
  task_reductions();
}
