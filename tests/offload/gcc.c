// GCC's target regions run on the host.
// REQUIRES: gcc
// RUN: %gcc -O2 -foffload=disable %s -o %t && %run %t 2>&1 | FileCheck %s --allow-empty --check-prefix=QUIET
// QUIET-NOT: heddle
// RUN: %run %t with-images 2>&1 | FileCheck %s --implicit-check-not=heddle:
// CHECK: heddle: note: {{.*}}gcc.c.tmp has GPU code from GCC, which Heddle does not use
// RUN: env OMP_TARGET_OFFLOAD=mandatory not --crash %run %t 2>&1 | FileCheck %s --check-prefix=MANDATORY
// MANDATORY: error: OMP_TARGET_OFFLOAD is mandatory

#include <omp.h>
#include <sched.h>
#include <stdint.h>

#include "check.h"

void GOMP_offload_register_ver(unsigned version, const void* table, int device_type, const void* image);

static void regions_are_initial_tasks(void) {
  int facts[3] = {0};
#pragma omp parallel num_threads(2)
#pragma omp master
#pragma omp target map(facts) thread_limit(3)
  facts[0] = omp_get_level(), facts[1] = omp_is_initial_device(), facts[2] = omp_get_thread_limit();
  EXPECT(facts[0] == 0 && facts[1] == 1 && facts[2] == 3);

  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(4) reduction(+ : sum)
  for (int index = 0; index < 1000; ++index) sum += index;
  EXPECT_EQ(sum, 499500);
}

static void nowait_overlaps_and_keeps_order(void) {
  _Alignas(128) int copied[3] = {1, 2, 3};
  int turn = 0;
  int order = 0;
  volatile uintptr_t address = 1;
#pragma omp target nowait firstprivate(copied) map(turn, order, address) depend(out : order)
  {
    while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) == 0) sched_yield();
    order = copied[2]++;
    address = (uintptr_t)copied;
  }
  copied[2] = 50;
#pragma omp target update to(order) nowait depend(in : order) depend(out : copied)
  __atomic_store_n(&turn, 1, __ATOMIC_RELEASE);
#pragma omp target exit data map(from : order) depend(in : copied)
  EXPECT(order == 3 && copied[2] == 50 && address % 128 == 0);
#pragma omp taskwait
}

static void the_host_is_the_only_device(void) {
  EXPECT(omp_get_num_devices() == 0 && omp_get_initial_device() == 0 && omp_get_device_num() == 0);
  int* block = omp_target_alloc(8, 0);
  int value = 5;
  EXPECT(omp_target_memcpy(block, &value, 4, 4, 0, 0, 0) == 0 && omp_target_is_present(&value, 0));
#pragma omp target data map(value) use_device_ptr(block)
#pragma omp target is_device_ptr(block) map(value) device(3)
  value += block[1];
  EXPECT_EQ(value, 10);
  omp_target_free(block, 0);
}

static void the_default_device_has_a_name(void) {
  enum { kDefault = -5 };  // omp_default_device, from GCC 16 on.
  omp_set_default_device(kDefault);
  EXPECT_EQ(omp_get_default_device(), 0);
  int* block = omp_target_alloc(4, kDefault);
  int value = 5;
  int device = kDefault;
  EXPECT(block != NULL && omp_target_memcpy(block, &value, 4, 0, 0, kDefault, kDefault) == 0);
#pragma omp target is_device_ptr(block) map(value) device(device)
  value += *block;
  EXPECT_EQ(value, 10);
  omp_target_free(block, kDefault);
  EXPECT_EQ(omp_pause_resource(omp_pause_soft, kDefault), 0);
}

int main(int argc, char** argv) {
  for (int image = 0; image < 2 * (argc - 1); ++image) GOMP_offload_register_ver(0x30001, argv[0], 5, "image");
  regions_are_initial_tasks();
  nowait_overlaps_and_keeps_order();
  the_host_is_the_only_device();
  the_default_device_has_a_name();
}
