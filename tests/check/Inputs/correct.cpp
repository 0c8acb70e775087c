// Correct programs that a careless checker would complain of.

#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "check.h"

#pragma omp declare target
int counter = 0;
int settings[3] = {1, 2, 3};
const char* greeting = "hello";
#pragma omp end declare target

namespace {

constexpr int kCount = 1000;

double sum_on_device(const double* values, int count) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : values[0 : count])
  for (int i = 0; i < count; ++i) sum += values[i];
  return sum;
}

void scratch_array() {
  double scratch[kCount];
  double result[kCount];
#pragma omp target map(alloc : scratch) map(from : result)
  {
    for (int i = 0; i < kCount; ++i) scratch[i] = i;
    for (int i = 0; i < kCount; ++i) result[i] = scratch[kCount - 1 - i];
  }
  EXPECT(result[0] == kCount - 1);
}

void padding_and_bit_fields() {
  struct Item {
    char tag;
    unsigned low : 3, high : 5;
    double value;
  } first[4], second[4];
#pragma omp target map(alloc : first) map(from : second)
  for (int i = 0; i < 4; ++i) {
    first[i].tag = 'x';
    first[i].low = 1;
    first[i].high = 2;
    first[i].value = i;
    second[i] = first[i];
  }
  const Item copy = second[3];
  EXPECT(copy.tag == 'x' && copy.high == 2 && copy.value == 3);
}

void carried_and_attached_pointers() {
  std::vector<double> cells(kCount, 1);
  struct Grid {
    const char* label;
    double* cells;
    int steps_on_host;
    double total;
  } grid{"on the host", cells.data(), 0, 0};
#pragma omp target data map(grid, grid.cells[0 : kCount])
  for (int step = 0; step < 3; ++step) {
    ++grid.steps_on_host;
    grid.cells = cells.data();
#pragma omp target
    {
      const Grid local = grid;
      grid.total += local.cells[step] + (local.label != nullptr ? 1 : 0);
    }
#pragma omp target update to(grid.steps_on_host)
#pragma omp target update from(grid)
    EXPECT(grid.total == 2 * (step + 1) && grid.cells[0] == 1);
  }
}

void pointers_attached_by_hand() {
  int value = 5;
  int* volatile holder[1] = {&value};
#pragma omp target data map(to : holder, value)
  {
#pragma omp target map(holder, value)
    holder[0] = &value;
    EXPECT(*holder[0] == 5);
  }
}

void partial_updates() {
  std::vector<double> storage(kCount, 1);
  double* values = storage.data();
#pragma omp target data map(to : values[0 : kCount])
  {
    values[0] = 5;
    values[1] = 1;  // As it was.
    values[kCount - 1] = 7;
#pragma omp target update to(values[0 : 1])
#pragma omp target
    for (int i = 2; i < kCount / 2; ++i) values[i] = values[0] + values[1];
#pragma omp target update from(values[2 : 8])
    EXPECT(values[2] == 6 && values[9] == 6 && values[kCount / 2] == 1);
  }
}

[[gnu::noinline]] void spoil_stack() {
  int local[64] = {};
#pragma omp target map(to : local)
  for (int& each : local) each = 1;
}

void reused_host_memory() {
  for (int round = 0; round < 4; ++round) {
    auto* values = static_cast<double*>(std::calloc(kCount, sizeof(double)));
    EXPECT(*static_cast<volatile double*>(values + 3) == 0);
#pragma omp target map(to : values[0 : kCount])
    for (int i = 0; i < kCount; ++i) values[i] = 1;
    std::free(values);
    spoil_stack();
  }
}

void written_by_read() {
  int ends[2];
  int message[4] = {1, 2, 3, 4};
  EXPECT(pipe(ends) == 0 && write(ends[1], message, sizeof message) == sizeof message);
  const int other[4] = {1, 2, 3, 9};
  EXPECT(write(ends[1], other, sizeof other) == sizeof other);
  // The first brings the very values that the host had. The second is a call that nobody could know by name.
  ssize_t (*const volatile unknown)(int, void*, size_t) = read;
  for (const bool is_known : {true, false}) {
#pragma omp target map(to : message)
    for (int& each : message) each = 0;
    EXPECT((is_known ? read(ends[0], message, sizeof message) : unknown(ends[0], message, sizeof message)) > 0);
    EXPECT(message[0] == 1 && message[3] == (is_known ? 4 : 9));
  }
}

void library_calls_in_kernels() {
  char text[16];
  int exponent = 0;
  int total = 0;
  std::printf("before the kernel\n");
#pragma omp target map(alloc : text) map(from : exponent) map(total)
  {
    int* own = static_cast<int*>(std::malloc(sizeof(int)));
    *own = total + 42;
    std::snprintf(text, sizeof text, "%d", *own);
    std::frexp(*own, &exponent);
    total = text[0] - '0' + exponent;
    std::printf("in the kernel: %s\n", text);
    std::free(own);
  }
  std::printf("after the kernel\n");
  EXPECT(total == 10 && exponent == 6);
}

void variables_on_device() {
  settings[1] = 5;
#pragma omp target update to(settings)
#pragma omp target
  counter = settings[1] + settings[2] + (greeting[0] == 'h' ? 1 : 0);
#pragma omp target update from(counter)
  EXPECT(counter == 9);
#pragma omp target
  counter = 9;
  EXPECT(counter == 9);
}

void explicit_memory_and_threads() {
  const int host = omp_get_initial_device();
#pragma omp parallel for num_threads(4)
  for (int round = 0; round < 32; ++round) {
    std::vector<double> values(kCount, round);
    auto* own = static_cast<double*>(omp_target_alloc(kCount * sizeof(double), 0));
    omp_target_memcpy(own, values.data(), kCount * sizeof(double), 0, 0, 0, host);
#pragma omp target is_device_ptr(own) nowait
    own[0] += own[1];
#pragma omp taskwait
    omp_target_memcpy(values.data(), own, sizeof(double), 0, 0, host, 0);
    omp_target_free(own, 0);
    EXPECT(sum_on_device(values.data(), kCount) == round * (kCount + 1));
  }
}

/// Threads share a table, and each block differs a little from the one that had its pages.
void large_blocks_in_threads() {
  constexpr int kLarge = 60'000;
  const std::vector<double> table(kLarge, 1);
  const double* shared = table.data();
#pragma omp parallel for num_threads(3)
  for (int round = 0; round < 40; ++round) {
    const int count = kLarge - round % 3 * 700;
    std::vector<double> storage(count);
    double* own = storage.data();
#pragma omp target map(to : shared[0 : kLarge]) map(from : own[0 : count])
    for (int i = 0; i < count; ++i) own[i] = shared[i] + round;
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += own[i] - shared[i];
    EXPECT(sum == count * round);
  }
}

void memory_reused_by_a_library() {
  void* (*const volatile allocate)(std::size_t, std::size_t) = std::calloc;
  for (int round = 0; round < 2; ++round) {
    auto* values = static_cast<double*>(allocate(kCount, sizeof(double)));
    EXPECT(values[3] == 0);
#pragma omp target map(to : values[0 : kCount])
    values[3] = 1;
    std::free(values);
  }
}

void children_of_its_own() {
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  EXPECT(wait(nullptr) == child && wait(nullptr) == -1);
}

void many_blocks(int count) {
  std::vector<int*> blocks(count);
  for (int*& block : blocks) block = static_cast<int*>(omp_target_alloc(24, 0));
  int* const* list = blocks.data();
#pragma omp target teams distribute parallel for map(to : list[0 : count])
  for (int i = 0; i < count; ++i) list[i][0] = list[i][5] = i;
  int last = 0;
  omp_target_memcpy(&last, blocks.back(), sizeof last, 0, 20, omp_get_initial_device(), 0);
  EXPECT(last == count - 1);
  for (int* block : blocks) omp_target_free(block, 0);
}

void large_block(std::size_t size) {
  auto* bytes = static_cast<char*>(std::calloc(size, 1));
#pragma omp target map(bytes[0 : size])
  bytes[size - 1] = static_cast<char>(bytes[0] + 1);
  EXPECT(bytes[size - 1] == 1);
  std::free(bytes);
}

}  // namespace

/// With an argument, at full size.
int main(int count, char** /*words*/) {
  scratch_array();
  padding_and_bit_fields();
  carried_and_attached_pointers();
  pointers_attached_by_hand();
  partial_updates();
  reused_host_memory();
  written_by_read();
  library_calls_in_kernels();
  variables_on_device();
  explicit_memory_and_threads();
  large_blocks_in_threads();
  memory_reused_by_a_library();
  std::fflush(stdout);
  children_of_its_own();
  many_blocks(count > 1 ? 1'000'000 : 26'000);
  large_block(count > 1 ? 1 << 30 : 1 << 24);
  return 3;
}
