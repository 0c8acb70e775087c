// A kernel that cannot go on is reported with its threads and lines, and never hangs.
// RUN: %emu-cc -O2 -g %s -o %t.2
// RUN: %emu-cc -O0 -g %s -o %t.0
// DEFINE: %{case} =
// DEFINE: %{fails} = 2>&1 | FileCheck %s --check-prefix=%{case}
// DEFINE: %{check} = { ! %run %t.0 %{case}; } %{fails} && { ! %run %t.2 %{case}; } %{fails}
#include <assert.h>
#include <omp.h>
#include <string.h>

#include "Inputs/bare.h"

#ifdef __NVPTX__
#pragma omp begin declare target

void performance_event(uint16_t mask) NVVM("pm.event.mask");

static volatile int progress;  // Keeps the optimiser from merging or dropping barriers.

// REDEFINE: %{case} = BRANCHES
// RUN: %{check}
// BRANCHES: not all threads reach a barrier
// BRANCHES-NEXT: team 0, threads 0-31: waiting for the whole team at barrier 0
// BRANCHES-NEXT: failures.c:[[#@LINE+6]] in
// BRANCHES: team 0, threads 32-63: waiting for the whole team at barrier 0
// BRANCHES-NEXT: failures.c:[[#@LINE+8]] in
static bool aligned_barriers_in_two_branches(void) {
  if (thread() < 32) {
    progress = 1;
    aligned_barrier(0);
    progress += 2;
  } else {
    __atomic_fetch_add(&progress, 1, __ATOMIC_RELAXED);
    aligned_barrier(0);
  }
  return true;
}

// REDEFINE: %{case} = LANES
// RUN: %{check}
// LANES: not all lanes reach a warp operation
// LANES-NEXT: team 0, threads 0, 2, 4, 6, 8, 10 and 10 more: waiting for lanes 0xffffffff
// LANES-NEXT: failures.c:[[#@LINE+3]] in
// LANES: waiting for lanes 0xaaaaaaab
static bool masks_disagree(void) {
  sync_lanes(lane() % 2 == 0 ? kAllLanes : 0xaaaaaaab);
  return true;
}

// REDEFINE: %{case} = MASK
// RUN: %{check}
// MASK: lane 4 is not in the mask 0x0000000f of its own warp operation
static bool lane_outside_its_mask(void) {
  sync_lanes(0xf);
  return true;
}

// REDEFINE: %{case} = INSTRUCTION
// RUN: %{check}
// INSTRUCTION: the emulator cannot run the instruction 'llvm.nvvm.pm.event.mask'
// INSTRUCTION-NEXT: team 0, thread 3
// INSTRUCTION-NEXT: failures.c:[[#@LINE+2]] in
static bool unknown_instruction(void) {
  if (thread() == 3) performance_event(1);
  return true;
}

// REDEFINE: %{case} = ASSEMBLY
// RUN: %{check}
// ASSEMBLY: the emulator cannot run the inline PTX 'brkpt;'
static bool unknown_assembly(void) {
  __asm__ volatile("brkpt;");
  return true;
}

// The other teams would spin for ever.
// REDEFINE: %{case} = TRAP
// RUN: %{check}
// TRAP: a thread trapped
// TRAP-NEXT: team 2, thread 5
// TRAP-NEXT: failures.c:[[#@LINE+3]] in
static bool trap_while_others_spin(void) {
  static int never;
  if (team() == 2 && thread() == 5) __builtin_trap();
  while (__atomic_load_n(OPAQUE(&never), __ATOMIC_RELAXED) == 0) {
  }
  return true;
}

// REDEFINE: %{case} = RECURSION
// RUN: %{check}
// RECURSION: a thread's stack grew past a GPU's limit of 512 KiB
// RECURSION: in descend
static int descend(const volatile int* above) {
  const volatile int own = *above + 1;
  return own < 0 ? 0 : descend(&own) + own;
}

static bool endless_recursion(void) { return descend(&(int){0}) != 0; }

// REDEFINE: %{case} = FRAME
// RUN: %{check}
// FRAME: a thread's stack grew past a GPU's limit of 512 KiB
__attribute__((noinline)) static bool huge_frame(void) {
  char* const bytes = __builtin_alloca(4 << 20);
  bytes[progress] = 1;
  return bytes[progress] == 1;
}

#pragma omp end declare target
#endif

// REDEFINE: %{case} = BARRIER
// RUN: %{check}
// BARRIER: not all threads reach a barrier
// BARRIER-NEXT: team 0, threads 0-6, 8-63: waiting
// BARRIER: failures.c:[[#@LINE+9]]
// BARRIER: team 0, thread 7:
// REDEFINE: %{case} = RAGGED
// RUN: %{check}
// RAGGED: not all threads reach a barrier
// RAGGED: failures.c:[[#@LINE+4]]
static void skip_barrier(int threads) {
#pragma omp target parallel num_threads(threads) thread_limit(64)
  if (omp_get_thread_num() != 7) {
#pragma omp barrier
  }
}

// REDEFINE: %{case} = ADDRESS
// RUN: %{check}
// ADDRESS: a thread used the illegal address 0x18
// ADDRESS-NEXT: {{team 0, thread 6|a thread that 'heddle check --device emu' can name}}
// ADDRESS-NEXT: failures.c:[[#@LINE+4]]
static void store_through(int* pointer) {
#pragma omp target teams distribute parallel for num_teams(1) is_device_ptr(pointer)
  for (int index = 0; index < 7; ++index) {
    if (index == 6) pointer[index] = 1;
  }
}

// REDEFINE: %{case} = ASSERT
// RUN: %{check}
// ASSERT: 'value == 2' {{.*}}failures.c:[[#@LINE+3]]
static void assert_two(int value) {
#pragma omp target
  assert(value == 2);
}

// A GPU would read the reader's own stack at that address.
// RUN: not %heddle check --device emu -- %t.2 STACK 2>&1 | FileCheck %s --check-prefix=STACK
// STACK: read 4 bytes{{.*}} in the stack of another thread
// STACK-NEXT: failures.c:[[#@LINE+11]]
static void lend_private_variable(void) {
  int own = 0, seen = 0;
  int* volatile lent[1];
#pragma omp target parallel num_threads(2) private(own) map(lent, seen)
  {
    own = 1;
    if (omp_get_thread_num() == 0) lent[0] = &own;
#pragma omp barrier
    if (omp_get_thread_num() == 1) {
      const int* const other = lent[0];
      seen = *other;
    }
#pragma omp barrier
  }
}

int main(int argc, char** argv) {
  EXPECT_EQ(argc, 2);
  if (strcmp(argv[1], "BRANCHES") == 0) EXPECT_ON_GPU(aligned_barriers_in_two_branches, 1, 64);
  if (strcmp(argv[1], "LANES") == 0) EXPECT_ON_GPU(masks_disagree, 1, 32);
  if (strcmp(argv[1], "MASK") == 0) EXPECT_ON_GPU(lane_outside_its_mask, 1, 32);
  if (strcmp(argv[1], "INSTRUCTION") == 0) EXPECT_ON_GPU(unknown_instruction, 1, 32);
  if (strcmp(argv[1], "ASSEMBLY") == 0) EXPECT_ON_GPU(unknown_assembly, 1, 1);
  if (strcmp(argv[1], "TRAP") == 0) EXPECT_ON_GPU(trap_while_others_spin, 3, 32);
  if (strcmp(argv[1], "RECURSION") == 0) EXPECT_ON_GPU(endless_recursion, 1, 1);
  if (strcmp(argv[1], "FRAME") == 0) EXPECT_ON_GPU(huge_frame, 1, 1);
  if (strcmp(argv[1], "BARRIER") == 0) skip_barrier(64);
  if (strcmp(argv[1], "RAGGED") == 0) skip_barrier(33);
  if (strcmp(argv[1], "ADDRESS") == 0) store_through(NULL);
  if (strcmp(argv[1], "STACK") == 0) lend_private_variable();
  if (strcmp(argv[1], "ASSERT") == 0) assert_two(argc + 1);
}
