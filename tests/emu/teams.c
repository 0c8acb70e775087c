// Barriers, shared memory, atomics and spinning, within teams and between them.
// RUN: %emu-cc -O2 %s -o %t && %run %t
// RUN: %emu-cc -O0 %s -o %t && %run %t
#include "Inputs/bare.h"

enum { kLockingTeams = 6, kLockingThreads = 100, kLockings = 5, kWaitingTeams = 5 };

#ifdef __NVPTX__
#pragma omp begin declare target

void arrive(uint32_t id, uint32_t count) NVVM("barrier.cta.arrive.count");
uint32_t barrier_count(uint32_t id, bool vote) NVVM("barrier.cta.red.popc.all");
bool barrier_and(uint32_t id, bool vote) NVVM("barrier.cta.red.and.all");
bool barrier_or(uint32_t id, bool vote) NVVM("barrier.cta.red.or.all");
bool is_shared(const void* address) NVVM("isspacep.shared");
bool is_local(const void* address) NVVM("isspacep.local");
bool is_global(const void* address) NVVM("isspacep.global");
void exit_thread(void) NVVM("exit");

static SHARED uint32_t slots[1024];
static SHARED _Alignas(256) char aligned_byte;
static uint32_t visits[3000];
static int lock;
static int locked_count;
static int teams_started;

static bool each_team_runs_once(void) {
  return thread() != threads() - 1 ||
         (teams() == 3000 && __atomic_fetch_add(&visits[team()], 1, __ATOMIC_RELAXED) == 0);
}

static bool each_team_has_its_own_shared_memory(void) {
  uint32_t value = team() * 1024 + thread();
  for (int round = 0; round < 5; ++round) {
    slots[thread()] = value;
    aligned_barrier(0);
    value = slots[(thread() + 1) % threads()];
    barrier(1);
  }
  return value == team() * 1024 + (thread() + 5) % threads();
}

static bool addresses_know_their_memory(void) {
  const void* const shared = OPAQUE((const void*)&aligned_byte);
  const void* const stack = OPAQUE(__builtin_alloca(4));
  const void* const global = OPAQUE(&lock);
  return (uintptr_t)shared % 256 == 0 && is_shared(shared) && !is_local(shared) && !is_global(shared) &&
         is_local(stack) && !is_shared(stack) && is_global(global);
}

static bool barriers_count_votes(void) {
  bool right = barrier_count(0, thread() % 3 == 0) == (threads() + 2) / 3;
  right &= barrier_and(0, true) & !barrier_and(0, thread() != 40);
  return right & barrier_or(0, thread() == 69) & !barrier_or(0, false);
}

/// The last warp produces, the first consumes, and the one between takes no part.
static bool named_barriers_join_some_warps(void) {
  bool right = true;
  for (uint32_t round = 1; round <= 4; ++round) {
    if (thread() >= 64) {
      slots[lane()] = round * lane();
      arrive(2, 64);
      barrier_for(3, 64);
    } else if (thread() < 32) {
      barrier_for(2, 64);
      right &= slots[31 - lane()] == round * (31 - lane());
      arrive(3, 64);
    }
  }
  return right;
}

static bool llvms_workers_do_not_wait_for_dismissed_threads(void) {
  if (thread() > 32) return true;
  slots[thread()] = thread();
  barrier(8);
  return slots[32 - thread()] == 32 - thread();
}

static bool threads_can_exit_midway(void) {
  if (thread() == 0) slots[0] = 0;
  barrier(0);
  if (thread() % 2 == 1) exit_thread();
  __atomic_fetch_add((uint32_t*)&slots[0], 1, __ATOMIC_RELAXED);
  barrier(8);
  return slots[0] == threads() / 2;
}

static bool lanes_wait_for_later_lanes(void) {
  volatile uint32_t* const turn = (uint32_t*)&slots[0];
  if (thread() == 0) *turn = threads() - 1;
  barrier(0);
  while (*turn != thread()) {
  }
  *turn = thread() - 1;
  return true;
}

static bool a_spin_lock_excludes(void) {
  for (int round = 0; round < kLockings; ++round) {
    while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE) != 0) {
    }
    const int seen = locked_count;
    // Long enough a wait for the holder to lose its turn.
    for (int look = 0; look < 50 && __atomic_load_n(&lock, __ATOMIC_RELAXED) != 0;) ++look;
    locked_count = seen + 1;
    __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
  }
  return true;
}

static bool no_update_was_lost(void) { return locked_count == kLockingTeams * kLockingThreads * kLockings; }

static bool teams_wait_for_later_teams(void) {
  if (thread() == 0) {
    __atomic_fetch_add(&teams_started, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&teams_started, __ATOMIC_RELAXED) != kWaitingTeams) {
    }
  }
  barrier(0);
  return true;
}

#pragma omp end declare target
#endif

int main(void) {
  EXPECT_ON_GPU(each_team_runs_once, 3000, 33);
  const int sizes[] = {1, 31, 32, 33, 1024};
  for (int index = 0; index < 5; ++index) {
    const int size = sizes[index];
    EXPECT_ON_GPU(each_team_has_its_own_shared_memory, 100, size);
  }
  EXPECT_ON_GPU(addresses_know_their_memory, 4, 2);
  EXPECT_ON_GPU(barriers_count_votes, 4, 70);
  EXPECT_ON_GPU(named_barriers_join_some_warps, 4, 96);
  EXPECT_ON_GPU(llvms_workers_do_not_wait_for_dismissed_threads, 4, 96);
  EXPECT_ON_GPU(lanes_wait_for_later_lanes, 4, 70);
  EXPECT_ON_GPU(a_spin_lock_excludes, kLockingTeams, kLockingThreads);
  EXPECT_ON_GPU(no_update_was_lost, 1, 1);
  EXPECT_ON_GPU(teams_wait_for_later_teams, kWaitingTeams, 40);

  int survivors = 0;
#pragma omp target teams ompx_bare num_teams(4) thread_limit(70) map(survivors)
  {
    COUNT_IF_ON_GPU(survivors, threads_can_exit_midway);
  }
  EXPECT_EQ(survivors, 4 * 35);
}
