// What the GPU test programs share. They run unchanged on the emu and cuda devices.
#pragma once

#include <omp.h>

#include "check.h"

enum { kMaxThreads = 1024 };

/// Around the edges of a warp and of a team.
static const int kThreadLimits[] = {1, 2, 31, 32, 33, 64, 100, 1024};

#define FOR_EACH(item, items)      \
  for (int item##_index = 0, item; \
       item##_index < (int)(sizeof(items) / sizeof(int)) && ((item) = (items)[item##_index], 1); ++item##_index)

#pragma omp begin declare target
/// A side effect that the optimiser cannot guard, so a kernel that has it outside parallel regions stays generic.
static inline void stay_generic(int never) {
  if (never == -12345) printf("%d\n", never);
}
#pragma omp end declare target

/// A kernel that needs many registers cannot have the largest team. Smaller limits must be met exactly.
static inline void expect_team_size(int size, int limit) {
  if (limit > 256) {
    EXPECT(size >= 256 && size <= limit);
  } else {
    EXPECT_EQ(size, limit);
  }
}

/// Guards against passing on the host after a fall back.
static inline void expect_device(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  EXPECT(!on_host);
}
