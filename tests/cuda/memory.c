// Pooled memory and staged copies, against a model on the host.
// RUN: %gpu-cc --offload=gpu -pthread %s -o %t
// RUN: env DOUBLE_GPUS=2 DOUBLE_MEGABYTES=100 %run %t 2>&1 | FileCheck %s --implicit-check-not=heddle:

#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "check.h"

enum { kBytes = 1 << 20 };

/// Updates of overlapping sections, small and large, in one construct and so on one stream.
static void* copy_at_random(void* seed) {
  unsigned state = (unsigned)(long)seed;
  char *data = calloc(kBytes, 1), *on_device = calloc(kBytes, 1), *expected = calloc(kBytes, 1);
  char *second = data, *third = data;
#pragma omp target enter data map(to : data[0 : kBytes])
  for (int round = 0; round < 100; ++round) {
    int at[3], size[3];
    for (int i = 0; i < 3; ++i) {
      size[i] = 1 + rand_r(&state) % (1 << rand_r(&state) % 18);
      at[i] =
          i > 0 && rand_r(&state) % 2 ? at[i - 1] + size[i - 1] - rand_r(&state) % 2 : rand_r(&state) % (kBytes / 2);
      memset(data + at[i], rand_r(&state), size[i]);
    }
    if (round % 2 == 0) {
      for (int i = 0; i < 3; ++i) memcpy(on_device + at[i], data + at[i], size[i]);
#pragma omp target update to(data[at[0] : size[0]], second[at[1] : size[1]], third[at[2] : size[2]])
    } else {
      memcpy(expected, data, kBytes);
      for (int i = 0; i < 3; ++i) memcpy(expected + at[i], on_device + at[i], size[i]);
#pragma omp target update from(data[at[0] : size[0]], second[at[1] : size[1]], third[at[2] : size[2]])
      EXPECT_EQ(memcmp(data, expected, kBytes), 0);
    }
  }
#pragma omp target exit data map(from : data[0 : kBytes])
  EXPECT_EQ(memcmp(data, on_device, kBytes), 0);
  free(data), free(on_device), free(expected);
  return NULL;
}

int main(int argc, char** argv) {
  // Never run: it gives the program an image for the GPU.
  if (argc > 1) {
#pragma omp target
    {
    }
  }

  fputs("reuse\n", stderr);
  for (int i = 0; i < 3; ++i) {
    omp_target_free(omp_target_alloc(60 << 20, 0), 0);
    omp_target_free(omp_target_alloc(100 + i, 0), 0);
  }
  fputs("make room\n", stderr);
  void* large = omp_target_alloc(70 << 20, 0);
  EXPECT(large != NULL);
  // CHECK: reuse
  // CHECK: allocate 62914560
  // CHECK-NEXT: allocate 2097152
  // CHECK-NEXT: make room
  // CHECK-NEXT: free 62914560
  // CHECK-NEXT: allocate 73400320

  int out[3] = {1, 2, 3}, back[3] = {0};
  void* elsewhere = omp_target_alloc(sizeof out, 1);
  EXPECT_EQ(omp_target_memcpy(large, out, sizeof out, 0, 0, 0, omp_get_initial_device()), 0);
  EXPECT_EQ(omp_target_memcpy(elsewhere, large, sizeof out, 0, 0, 1, 0), 0);
  EXPECT_EQ(omp_target_memcpy(back, elsewhere, sizeof out, 0, 0, omp_get_initial_device(), 1), 0);
  EXPECT_EQ(back[2], 3);

  struct {
    int* first;
    int* second;
  } holder = {out, back};
#pragma omp target enter data map(to : out, back)
  fputs("merge\n", stderr);
#pragma omp target enter data map(to : holder, holder.first[0 : 3], holder.second[0 : 3])
  fputs("merged\n", stderr);
  // CHECK: merge
  // CHECK-NEXT: upload 16
  // CHECK-NEXT: wait
  // CHECK-NEXT: merged

  pthread_t threads[3];
  for (long i = 0; i < 3; ++i) EXPECT_EQ(pthread_create(&threads[i], NULL, copy_at_random, (void*)i), 0);
  for (int i = 0; i < 3; ++i) pthread_join(threads[i], NULL);
  fputs("end\n", stderr);
  // CHECK: end
}
