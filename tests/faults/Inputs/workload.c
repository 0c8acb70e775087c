// Uses what needs memory or threads in the runtime and is not in the random programs, and checks its results.
// With an argument, its last kernel reads past the end of a section.

#include <omp.h>
#include <string.h>

#include "check.h"

enum { kLength = 40000 };
static long values[kLength];

#pragma omp declare target
long scale = 1;
#pragma omp end declare target

struct Cells {
  long* values;
  int length;
};
#pragma omp declare mapper(struct Cells cells) map(cells, cells.values[0 : cells.length])

static void use_the_host(void) {
  long sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum) allocate(omp_high_bw_mem_alloc : sum)
  {
    char line[8];
    EXPECT_EQ(omp_capture_affinity(line, sizeof line, "%0.40L"), 40);
#pragma omp single
    for (int task = 0; task < 4; ++task) {
#pragma omp task depend(inout : values[0])
      values[0] += task;
    }
#pragma omp for schedule(dynamic)
    for (int number = 0; number < 100; ++number) sum += number;
  }
  EXPECT(sum == 4950 && values[0] == 6);

  // These may give nothing.
  omp_alloctrait_t traits[] = {{omp_atk_pinned, omp_atv_true}, {omp_atk_alignment, 4096}};
  const omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 2, traits);
  char* block = omp_calloc(5000, 1, allocator);
  EXPECT(block == NULL || block[4999] == 0);
  omp_free(block, allocator);
  omp_destroy_allocator(allocator);
}

static void use_a_device(int overrun) {
  for (int index = 0; index < kLength; ++index) values[index] = index;
  struct Cells cells = {values, kLength};
  scale = 3;
#pragma omp target update to(scale)
#pragma omp target data map(tofrom : cells)
  {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32) nowait
    for (int index = 0; index < kLength; ++index) cells.values[index] *= scale;
#pragma omp taskwait
  }
  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) map(to : values) reduction(+ : sum)
  for (int index = 0; index < kLength; ++index) sum += values[index];
  EXPECT_EQ(sum, 3L * kLength * (kLength - 1) / 2);

  const int device = omp_get_default_device();
  long* copy = omp_target_alloc(sizeof sum, device);
  if (copy != NULL && omp_target_memcpy(copy, &sum, sizeof sum, 0, 0, device, omp_get_initial_device()) == 0) {
    long back = 0;
    if (omp_target_memcpy(&back, copy, sizeof sum, 0, 0, omp_get_initial_device(), device) == 0) EXPECT_EQ(back, sum);
  }
  omp_target_free(copy, device);

  const long* section = values;
#pragma omp target map(to : section[0 : 512]) map(from : sum)
  sum = section[511 + overrun];
  if (!overrun) EXPECT_EQ(sum, values[511]);
}

int main(int argc, char** argv) {
  (void)argv;
  use_the_host();
  use_a_device(argc > 1);
  puts("the results are right");
}
