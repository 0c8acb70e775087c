// Each launch after the first depends on pointers or state that earlier ones left on the device.
#include <omp.h>

#include <vector>

#include "check.h"

extern "C" int call_library();

#pragma omp declare target
long table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
long* cursor;
#pragma omp end declare target

struct Node {
  Node* next;
  long value;
};

// The nodes are separate blocks, and the kernels link them.
static void linked_list() {
  Node* head = nullptr;
  for (long value = 1; value <= 3; ++value) {
    auto* node = static_cast<Node*>(omp_target_alloc(sizeof(Node), omp_get_default_device()));
#pragma omp target is_device_ptr(node, head)
    *node = {head, value};
    head = node;
  }
  long digits = 0;
#pragma omp target is_device_ptr(head) map(digits)
  for (Node* node = head; node != nullptr; node = node->next) digits = 10 * digits + node->value++;
  EXPECT_EQ(digits, 321);
}

// The attached pointer points before its block.
static void section_in_structure() {
  std::vector<float> storage(100, 2);
  struct {
    float* values;
    int first;
  } window{storage.data(), 90};
#pragma omp target map(window, window.values[90 : 10])
  window.values[window.first + 3] *= 4;
  EXPECT_EQ(storage[93], 8);
}

static void pointer_to_global() {
#pragma omp target
  cursor = &table[2];
  long seen = 0;
#pragma omp target map(from : seen)
  seen = (*cursor++ += 10);
  EXPECT_EQ(seen, 13);
}

template <typename Number>
static void scale(Number* numbers) {
#pragma omp target map(numbers[0 : 4])
  numbers[1] *= 3;
}

// If two launches overlapped, one's changes would be recorded as the other's.
static void concurrent() {
  constexpr int kRows = 6;
  constexpr int kLength = 20'000;
  std::vector<int> storage(std::size_t{kRows} * kLength, 1);
  for (int* row = storage.data(); row != storage.data() + storage.size(); row += kLength) {
#pragma omp target nowait map(row[0 : kLength])
    for (int index = 1; index < kLength; ++index) row[index] += row[index - 1];
  }
#pragma omp taskwait
  EXPECT_EQ(storage.back(), kLength);
}

#ifdef ON_CPU
#pragma omp declare target
static int next_ticket() {
  static int tickets;
  return ++tickets;
}
#pragma omp end declare target

static void hidden_state() {
  struct {
    int (*function)();
    int ticket;
  } state{};
#pragma omp target data map(state)
  for (int round = 0; round < 2; ++round) {
#pragma omp target
    {
      if (state.function == nullptr) state.function = next_ticket;
      state.ticket = state.function();
    }
  }
  EXPECT_EQ(state.ticket, 2);
}
#endif

int main() {
  linked_list();
  section_in_structure();
  pointer_to_global();
  float floats[4] = {1, 2, 3, 4};
  short shorts[4] = {-1, -2, -3, -4};
  scale(floats);
  scale(shorts);
  EXPECT_EQ(call_library(), 201);
  EXPECT_EQ(call_library(), 202);
#ifdef ON_CPU
  hidden_state();
#endif
  concurrent();
}
