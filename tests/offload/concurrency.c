// Many host threads at once, nowait, and teams.
// RUN: %offload-cc -O2 %s -o %t
// RUN: env OMP_NUM_THREADS=1 %direct %t && env OMP_NUM_THREADS=2 %direct %t && env OMP_NUM_THREADS=7 %direct %t

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

void* llvm_omp_target_alloc_shared(size_t size, int device);

// The shared array is created and ended again and again by whichever thread comes first or last.
static void threads_share_mappings(void) {
  enum { kThreads = 6, kRounds = 1500 };
  static long shared[600];
  long constant[4] = {1, 2, 3, 4};
  shared[0] = shared[599] = 0;
#pragma omp parallel num_threads(kThreads)
  for (int round = 0; round < kRounds; ++round) {
    long own = round;
#pragma omp target map(shared, own) map(to : constant)
    {
      __atomic_fetch_add(&shared[0], 1, __ATOMIC_RELAXED);
      __atomic_fetch_add(&shared[599], constant[1], __ATOMIC_RELAXED);
      own += constant[3];
    }
    EXPECT_EQ(own, round + 4);
  }
  EXPECT_EQ(shared[0], kThreads * kRounds);
  EXPECT_EQ(shared[599], 2 * kThreads * kRounds);
  EXPECT(!omp_target_is_present(shared, 0));
}

// The copy of `ending` is freed while the other thread updates it, and the copy of `other` takes its place.
static void update_outlasts_no_mapping(void) {
  enum { kLength = 20000, kRounds = 3000 };
  static int ending[kLength];
  static int other[kLength];
  for (int index = 0; index < kLength; ++index) other[index] = 2;
  atomic_int is_done = 0;
  int overwritten = 0;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 0) {
    for (int round = 0; round < kRounds; ++round) {
#pragma omp target data map(alloc : ending)
      if (round % 100 == 0) usleep(1);
#pragma omp target map(to : other) map(overwritten)
      for (int index = 0; index < kLength; index += 16) overwritten += other[index] != 2;
    }
    atomic_store(&is_done, 1);
  } else {
    while (!atomic_load(&is_done)) {
#pragma omp target update to(ending)
    }
  }
  EXPECT_EQ(overwritten, 0);
}

// Each side waits for the other, with no scheduling point, so this ends only if they really run at the same time.
static void nowait_overlaps_host(void) {
  atomic_int* turn = llvm_omp_target_alloc_shared(sizeof *turn, 0);
  atomic_store(turn, 0);
#pragma omp target nowait is_device_ptr(turn)
  {
    atomic_store(turn, 1);
    while (atomic_load(turn) != 2) sched_yield();
    atomic_store(turn, 3);
  }
  while (atomic_load(turn) != 1) sched_yield();
  atomic_store(turn, 2);
#pragma omp taskwait
  EXPECT_EQ(atomic_load(turn), 3);
}

// The pointer finds the upper half through its base. The lower half, mapped meanwhile, is not the region's to release.
static void region_releases_what_it_counted(void) {
  atomic_int* turn = llvm_omp_target_alloc_shared(sizeof *turn, 0);
  atomic_store(turn, 0);
  int array[8] = {0};
  int* pointer = array;
#pragma omp target enter data map(to : pointer[4 : 4])
#pragma omp target nowait is_device_ptr(turn)
  {
    atomic_store(turn, 1);
    while (atomic_load(turn) != 2) sched_yield();
    pointer[5] = 1;
  }
  while (atomic_load(turn) != 1) sched_yield();
#pragma omp target enter data map(to : pointer[0 : 4])
  atomic_store(turn, 2);
#pragma omp taskwait
  EXPECT(omp_target_is_present(array, 0));
#pragma omp target exit data map(from : pointer[0 : 4]) map(from : pointer[4 : 4])
  EXPECT_EQ(array[5], 1);
}

// By the time that the construct runs, its pointer's place holds something else, which is mapped. So it is when a
// function returns from a deferred construct, and the next one maps its own variables.
static void nowait_leaves_a_reused_pointer_alone(void) {
  int array[4] = {0};
  int other = 0;
  int* place = array;
  omp_event_handle_t reused;
#pragma omp task detach(reused) depend(out : other)
  {
  }
#pragma omp target enter data map(to : place[0 : 4]) nowait depend(in : other)
  place = &other;
#pragma omp target enter data map(to : place)
  omp_fulfill_event(reused);
#pragma omp taskwait
  int* on_device = NULL;
  omp_target_memcpy((void*)&on_device, omp_get_mapped_ptr((void*)&place, 0), sizeof place, 0, 0,
                    omp_get_initial_device(), 0);
  EXPECT(on_device == &other);
#pragma omp target exit data map(delete : array, place)
}

static void nowait_keeps_order(void) {
  long value = 1;
#pragma omp target enter data map(to : value) nowait depend(out : value)
  for (int step = 0; step < 300; ++step) {
#pragma omp target map(alloc : value) nowait depend(inout : value)
    value = (value * 3 + step) % 1000003;
  }
#pragma omp target exit data map(from : value) nowait depend(inout : value)
#pragma omp taskwait
  long expected = 1;
  for (int step = 0; step < 300; ++step) expected = (expected * 3 + step) % 1000003;
  EXPECT_EQ(value, expected);
}

static void any_number_of_teams(void) {
  enum { kTeams = 5000 };
  long sum = 0;
  int count = 0;
#pragma omp target teams num_teams(kTeams) reduction(+ : sum) map(from : count)
  {
    sum += omp_get_team_num();
    if (omp_get_team_num() == kTeams - 1) count = omp_get_num_teams();
  }
  EXPECT_EQ(count, kTeams);
  EXPECT_EQ(sum, (long)kTeams * (kTeams - 1) / 2);
}

// The device's locks are whole in a child, whatever other threads were doing with them.
static void fork_while_offloading(void) {
  atomic_int is_done = 0;
#pragma omp parallel num_threads(3)
  for (int round = 0; !atomic_load(&is_done); ++round) {
    const pid_t child = omp_get_thread_num() == 0 ? fork() : -1;
    int value = 1;
#pragma omp target map(value)
    ++value;
    omp_target_free(omp_target_alloc(1 << 20, 0), 0);
    if (child == 0) _exit(value);
    if (child < 0) continue;
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 2);
    atomic_store(&is_done, round == 20);
  }
}

int main(void) {
  threads_share_mappings();
  update_outlasts_no_mapping();
  nowait_overlaps_host();
#pragma omp parallel
#pragma omp single
  nowait_overlaps_host();
  region_releases_what_it_counted();
  nowait_leaves_a_reused_pointer_alone();
  nowait_keeps_order();
  any_number_of_teams();
  fork_while_offloading();
}
