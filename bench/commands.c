// A job for every subcommand, whose size is the argument: that many mapped blocks with a kernel launch on each, and
// regions and dependent tasks in proportion.
#include <stdlib.h>

#include "../tests/support/check.h"

enum { kWords = 4096, kRegionsForBlock = 20, kTasksForBlock = 100 };

int main(int argc, char** argv) {
  const long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  EXPECT(count > 0);
  unsigned long** blocks = (unsigned long**)malloc((size_t)count * sizeof *blocks);
  for (long index = 0; index < count; ++index) {
    unsigned long* block = blocks[index] = malloc(kWords * sizeof *block);
    for (long word = 0; word < kWords; ++word) block[word] = (index * kWords + word) * 0x9e3779b97f4a7c15;
#pragma omp target enter data map(to : block[0 : kWords])
  }
  for (long index = 0; index < count; ++index) {
    unsigned long* block = blocks[index];
#pragma omp target teams distribute parallel for map(block[0 : kWords])
    for (int word = 0; word < kWords; word += 4) block[word] = word;
  }
  for (long index = 0; index < count; ++index) {
    unsigned long* block = blocks[index];
#pragma omp target exit data map(from : block[0 : kWords])
    EXPECT_EQ(block[kWords - 4], kWords - 4);
    free(block);
  }
  free((void*)blocks);

  long done = 0;
  for (long region = 0; region < count * kRegionsForBlock; ++region) {
#pragma omp parallel
#pragma omp single
    for (int task = 0; task < kTasksForBlock / kRegionsForBlock; ++task) {
#pragma omp task depend(inout : done)
      ++done;
    }
  }
  EXPECT_EQ(done, count * kTasksForBlock);
}
