// Allocators whose memory belongs to a device.
// REQUIRES: clang
// RUN: %heddle cc --offload=cpu -I%S/../support %s -o %t
// RUN: env HEDDLE_CPU_DEVICES=2 timeout 60 %t

#include <omp.h>
#include <stdbool.h>
#include <stdint.h>

#include "check.h"

// gfortran 14 and later call these for scalars that an allocator provided.
void GOMP_add_alloc(void*);
bool GOMP_is_alloc(void*);

static void expect_usable_on(int device, omp_allocator_handle_t allocator) {
  int* memory = omp_aligned_alloc(512, sizeof(int), allocator);
  EXPECT(memory && (uintptr_t)memory % 512 == 0);
#pragma omp target device(device) is_device_ptr(memory)
  *memory = 42;
  int copy = 0;
  EXPECT_EQ(omp_target_memcpy(&copy, memory, sizeof copy, 0, 0, omp_get_initial_device(), device), 0);
  EXPECT_EQ(copy, 42);
  omp_free(memory, omp_null_allocator);
}

int main(void) {
  const int both[] = {0, 1};
  const omp_memspace_handle_t second = omp_get_device_memspace(1, omp_default_mem_space);
  EXPECT(second != omp_null_mem_space && second == omp_get_devices_memspace(1, both + 1, omp_default_mem_space));
  EXPECT(second != omp_get_device_memspace(0, omp_default_mem_space));
  EXPECT(second != omp_get_device_and_host_memspace(1, omp_default_mem_space));
  EXPECT_EQ(omp_get_device_memspace(3, omp_default_mem_space), omp_null_mem_space);
  EXPECT_EQ(omp_get_memspace_num_resources(second), 1);

  expect_usable_on(0, llvm_omp_target_device_mem_alloc);
  expect_usable_on(1, omp_get_device_allocator(1, omp_default_mem_space));
  expect_usable_on(1, omp_get_devices_allocator(2, both, omp_default_mem_space));

  omp_alloctrait_t traits[] = {{omp_atk_pool_size, 100}, {omp_atk_fallback, omp_atv_null_fb}};
  const omp_allocator_handle_t pool = omp_init_allocator(second, 2, traits);
  for (int round = 0; round < 5; ++round) expect_usable_on(1, pool);
  EXPECT(!omp_alloc(101, pool));
  omp_destroy_allocator(pool);

  int* shared = omp_calloc(1, sizeof(int), omp_get_devices_all_allocator(omp_default_mem_space));
#pragma omp target is_device_ptr(shared)
  ++*shared;
  EXPECT_EQ(*shared, 1);

  GOMP_add_alloc(shared);
  EXPECT(!GOMP_is_alloc(traits) && GOMP_is_alloc(shared) && !GOMP_is_alloc(shared));
  omp_free(shared, omp_null_allocator);
}
