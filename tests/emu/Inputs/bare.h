// Kernels with no OpenMP runtime under them, and the GPU's instructions by their names in LLVM, which need no
// particular architecture from the compiler.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "check.h"

#define PRAGMA(text) _Pragma(#text)

// Both sides must name the same variables. A test that fell back to the host has checked nothing, and fails.
#ifdef __NVPTX__
#define COUNT_IF_ON_GPU(count, function) __atomic_fetch_add(&(count), function(), __ATOMIC_RELAXED)
#else
#define COUNT_IF_ON_GPU(count, function) ((count) = 0)
#endif

/// Calls `bool function(void)` on every thread. All must give true.
#define EXPECT_ON_GPU(function, team_count, thread_count)                                                          \
  do {                                                                                                             \
    int threads_that_passed = 0;                                                                                   \
    PRAGMA(omp target teams ompx_bare num_teams(team_count) thread_limit(thread_count) map(threads_that_passed)) { \
      COUNT_IF_ON_GPU(threads_that_passed, function);                                                              \
    }                                                                                                              \
    check_equal(threads_that_passed, (long long)(team_count) * (thread_count), #function, __FILE__, __LINE__);     \
  } while (0)

#ifdef __NVPTX__
#pragma omp begin declare target

#define NVVM(name) __asm__("llvm.nvvm." name)
#define SHARED __attribute__((address_space(3), loader_uninitialized))

static const uint32_t kAllLanes = ~0U;

uint32_t thread(void) NVVM("read.ptx.sreg.tid.x");
uint32_t threads(void) NVVM("read.ptx.sreg.ntid.x");
uint32_t team(void) NVVM("read.ptx.sreg.ctaid.x");
uint32_t teams(void) NVVM("read.ptx.sreg.nctaid.x");
uint32_t lane(void) NVVM("read.ptx.sreg.laneid");

void aligned_barrier(uint32_t id) NVVM("barrier.cta.sync.aligned.all");
void barrier(uint32_t id) NVVM("barrier.cta.sync.all");
void barrier_for(uint32_t id, uint32_t count) NVVM("barrier.cta.sync.count");
void sync_lanes(uint32_t lanes) NVVM("bar.warp.sync");

/// Keeps the optimiser from working a result out, so that the emulator has to.
#define OPAQUE(value)                      \
  ({                                       \
    volatile __auto_type hidden = (value); \
    hidden;                                \
  })

#pragma omp end declare target
#endif
