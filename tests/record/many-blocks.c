// diff follows two runs by what comes, goes and changes. It must still find one byte among many blocks.
// RUN: %in-new-folder
// RUN: %heddle cc --offload=cpu -g -O1 %s -o program
// RUN: for run in plain shifted spoiled swapped extra; do %heddle record -o $run -- ./program $run; done
// RUN: %heddle diff plain shifted | grep 'agree in 40 launches'
// RUN: %heddle diff shifted plain --launch 3,7-9,30- | grep 'agree in 15 launches'

// Whichever run it changes in, and whatever launches lie between.
// RUN: %exits 1 %heddle diff shifted spoiled | FileCheck %s -DLAUNCH=21
// RUN: %exits 1 %heddle diff spoiled shifted | FileCheck %s -DLAUNCH=21
// RUN: %exits 1 %heddle diff plain spoiled --launch 2,25 | FileCheck %s -DLAUNCH=25
// CHECK: the runs part at launch [[LAUNCH]] {{.*}}: its input differs
// CHECK-NEXT: 1 of 1,024 bytes differ
// CHECK-NEXT: byte 1023:
// CHECK-NOT: differ

// RUN: %exits 1 %heddle diff plain swapped | grep 'part at launch 21 .*: its input differs'
// RUN: %exits 1 %heddle diff plain extra | grep "part at launch 21 .*: only extra has '.*' (77 bytes)"

#include <omp.h>
#include <string.h>

// Together they fill more than one chunk.
enum { kBlocks = 3000, kBytes = 1024, kLaunches = 40 };

static char* blocks[kBlocks];

static void put(int value, int block, int offset) {
  omp_target_memcpy(blocks[block], &value, 1, offset, 0, 0, omp_get_initial_device());
}

int main(int count, char** words) {
  if (count != 2) return 2;
  // This run has the same blocks at other addresses.
  if (strcmp(words[1], "shifted") == 0) {
    void* const spacer = omp_target_alloc(3 * kBytes / 2, 0);
    blocks[0] = omp_target_alloc(kBytes, 0);
    omp_target_free(spacer, 0);
  }
  for (int block = 0; block < kBlocks; ++block) {
    if (blocks[block] == NULL) blocks[block] = omp_target_alloc(kBytes, 0);
    put(block, block, 100);
  }
  for (int step = 0; step < kLaunches; ++step) {
    if (step == 20 && strcmp(words[1], "spoiled") == 0) put(1, kBlocks - 500, kBytes - 1);
    if (step == 20 && strcmp(words[1], "extra") == 0) omp_target_alloc(77, 0);
    if (step == 20) omp_target_free(blocks[strcmp(words[1], "swapped") == 0 ? 1002 : 1001], 0);
    // A block that comes and goes, and one that stays and gets a pointer to another.
    char scratch[64] = {(char)step};
    char* const own = blocks[70L * step];
    char* const next = blocks[70L * step + 1];
#pragma omp target is_device_ptr(own, next) map(scratch)
    {
      own[8] = ++scratch[0];
      *(char**)own = next;
    }
  }
}
