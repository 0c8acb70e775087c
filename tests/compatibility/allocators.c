// REQUIRES: gcc
// RUN: %check-everywhere
// RUN: not --crash %run %t.gcc abort 2>&1 | FileCheck %s
// CHECK: heddle: error: an allocator whose fallback is abort_fb cannot provide 2,000 bytes

// RUN: export OMP_ALLOCATOR='omp_default_mem_space: alignment=4096, pool_size=1k, fallback=null_fb'
// RUN: %run %t.gcc environment

#include <omp.h>
#include <stdint.h>
#include <string.h>

#include "check.h"

// Out of the optimiser's sight, which would otherwise trust the declarations in omp.h.
static int is_aligned(void* volatile memory, uintptr_t alignment) {
  return memory && (uintptr_t)memory % alignment == 0;
}

static omp_allocator_handle_t pool(size_t size, omp_uintptr_t fallback, omp_allocator_handle_t next) {
  omp_alloctrait_t traits[] = {{omp_atk_alignment, 256},
                               {omp_atk_pool_size, size},
                               {omp_atk_fallback, fallback},
                               {omp_atk_fb_data, next},
                               {omp_atk_access, omp_atv_all},
                               {omp_atk_partition, omp_atv_interleaved},
                               {omp_atk_sync_hint, omp_atv_default}};
  omp_allocator_handle_t allocator = omp_init_allocator(omp_default_mem_space, 7, traits);
  EXPECT(allocator != omp_null_allocator);
  return allocator;
}

static void predefined_allocators_serve_all_sizes(void) {
  volatile size_t huge = SIZE_MAX / 2;
  for (omp_allocator_handle_t allocator = omp_null_allocator; allocator <= omp_thread_mem_alloc; ++allocator) {
    char* memory = omp_aligned_calloc(128, 10, 100, allocator);
    EXPECT(is_aligned(memory, 128));
    for (int index = 0; index < 1000; ++index) EXPECT_EQ(((volatile char*)memory)[index], 0);
    omp_free(memory, omp_null_allocator);
    EXPECT(!omp_alloc(0, allocator));
    EXPECT(!omp_alloc(huge, allocator));
    EXPECT(!omp_calloc(huge + 2, 2, allocator));
  }
}

static void pools_run_out_and_fall_back(void) {
  omp_allocator_handle_t last = pool(1000, omp_atv_null_fb, omp_null_allocator);
  omp_allocator_handle_t first = pool(1000, omp_atv_allocator_fb, last);
  char* one = omp_alloc(600, first);
  char* two = omp_alloc(600, first);
  EXPECT(is_aligned(one, 256) && is_aligned(two, 256));
  EXPECT(!omp_alloc(600, first));
  EXPECT(!omp_alloc(600, last));
  omp_free(two, first);

  // Growing counts only the difference, and a failure leaves the block alone.
  strcpy(one, "kept");
  char* volatile grown = omp_realloc(one, 900, omp_null_allocator, omp_null_allocator);
  EXPECT(is_aligned(grown, 256));
  EXPECT(!omp_realloc(grown, 1001, last, first));
  EXPECT_EQ(strcmp(grown, "kept"), 0);
  EXPECT(!omp_realloc(grown, 0, first, first));

  int served = 0;
  void* blocks[100];
#pragma omp parallel for reduction(+ : served)
  for (int index = 0; index < 100; ++index) served += (blocks[index] = omp_alloc(100, first)) != NULL;
  EXPECT_EQ(served, 2 * (1000 / (100 + 32)));  // Each block has 32 bytes of bookkeeping.
  for (int index = 0; index < 100; ++index) omp_free(blocks[index], first);
  omp_destroy_allocator(first);
  omp_destroy_allocator(last);
}

static void clauses_and_the_default_use_the_allocator(void) {
  omp_allocator_handle_t aligning = pool(1, omp_atv_default_mem_fb, omp_null_allocator);
  int variable = 7;
#pragma omp parallel firstprivate(variable) allocate(aligning : variable)
  EXPECT(is_aligned(&variable, 256) && variable == 7);

  omp_set_default_allocator(aligning);
#pragma omp parallel
  {
    void* memory = omp_alloc(8, omp_null_allocator);
    EXPECT(is_aligned(memory, 256));
    omp_free(memory, omp_null_allocator);
    omp_set_default_allocator(omp_low_lat_mem_alloc);
  }
  EXPECT_EQ(omp_get_default_allocator(), aligning);
}

static long locked_kilobytes(void) {
  FILE* status = fopen("/proc/self/status", "r");
  char line[256];
  long size = -1;
  while (size < 0 && fgets(line, sizeof line, status)) {
    if (strncmp(line, "VmLck:", 6) == 0) size = strtol(line + 6, NULL, 10);
  }
  fclose(status);
  return size;
}

static void pinned_memory_is_locked(void) {
  omp_alloctrait_t traits[] = {{omp_atk_pinned, omp_atv_true}, {omp_atk_fallback, omp_atv_null_fb}};
  omp_allocator_handle_t allocator = omp_init_allocator(omp_high_bw_mem_space, 2, traits);
  void* memory = omp_alloc(16 << 10, allocator);
  EXPECT(memory == NULL || locked_kilobytes() >= 16);  // A limit may forbid locking.
  omp_free(memory, allocator);
  EXPECT_EQ(locked_kilobytes(), 0);
  omp_destroy_allocator(allocator);
}

static void invalid_traits_give_no_allocator(void) {
  omp_alloctrait_t invalid[] = {{omp_atk_alignment, 48},
                                {omp_atk_fallback, omp_atv_true},
                                {omp_atk_fallback, omp_atv_allocator_fb},
                                {(omp_alloctrait_key_t)99, 1}};
  for (int index = 0; index < 4; ++index) {
    EXPECT_EQ(omp_init_allocator(omp_default_mem_space, 1, &invalid[index]), omp_null_allocator);
  }
  EXPECT_EQ(omp_init_allocator((omp_memspace_handle_t)77, 0, NULL), omp_null_allocator);
}

int main(int count, char** arguments) {
  if (count > 1 && strcmp(arguments[1], "abort") == 0)
    return !omp_alloc(2000, pool(1000, omp_atv_abort_fb, omp_null_allocator));
  if (count > 1) {
    EXPECT(is_aligned(omp_alloc(900, omp_null_allocator), 4096));
    EXPECT(!omp_alloc(900, omp_get_default_allocator()));
    return 0;
  }
  predefined_allocators_serve_all_sizes();
  pools_run_out_and_fall_back();
  if (!is_sanitized()) pinned_memory_is_locked();  // The sanitizers make mlock do nothing.
  invalid_traits_give_no_allocator();
  clauses_and_the_default_use_the_allocator();
}
