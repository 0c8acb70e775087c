// States, ancestors and frames, asked for by the program and from a signal handler.
// RUN: %check-everywhere %tool-flags

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "Inputs/tool.h"

static atomic_int sampled_state;
static _Atomic ompt_wait_id_t sampled_wait;

// From the innermost task outwards, the frames lie ever higher on the stack.
static void check_ancestors(void) {
  int flags = 0;
  ompt_frame_t* frame = NULL;
  for (int level = 0; ENTRY_POINT(ompt_get_task_info)(level, &flags, NULL, &frame, NULL, NULL) == 2; ++level) {
    EXPECT(level < 20);
    if (frame->enter_frame.ptr != NULL && frame->exit_frame.ptr != NULL)
      EXPECT(frame->enter_frame.ptr < frame->exit_frame.ptr);
  }
  EXPECT(flags == 0 || flags == ompt_task_initial);
}

static void sample(int signal_number) {
  (void)signal_number;
  check_ancestors();
  ompt_wait_id_t wait = 0;
  const int state = ENTRY_POINT(ompt_get_state)(&wait);
  sampled_wait = wait;
  sampled_state = state;
}

static void await_state(pthread_t thread, int state) {
  for (sampled_state = -1; sampled_state != state; sched_yield()) pthread_kill(thread, SIGUSR1);
}

static void begin_region(ompt_data_t* task, const ompt_frame_t* frame, ompt_data_t* region) {
  EXPECT(task != NULL && frame->enter_frame.ptr > __builtin_frame_address(0) && region->value == 0);
  region->value = omp_get_level() + 1;
}

static void register_callbacks(void) { LISTEN(parallel_begin, begin_region); }

static void states(void) {
  static _Atomic pthread_t worker;
  static atomic_int step;
  omp_lock_t lock;
  omp_init_lock(&lock);
  omp_set_lock(&lock);
  EXPECT_EQ(ENTRY_POINT(ompt_get_state)(NULL), ompt_state_work_serial);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    worker = pthread_self();
    for (step = 1; step != 2;) sched_yield();
    omp_set_lock(&lock);
  } else {
    while (step != 1) sched_yield();
    await_state(worker, ompt_state_work_parallel);
    step = 2;
    await_state(worker, ompt_state_wait_lock);
    EXPECT_EQ(sampled_wait, (uintptr_t)&lock);
    omp_unset_lock(&lock);
    await_state(worker, ompt_state_wait_barrier_implicit_parallel);
    for (int task = 0; task < 3000; ++task) {
#pragma omp task
      check_ancestors();
      pthread_kill(worker, SIGUSR1);
    }
  }
  await_state(worker, ompt_state_idle);
}

static void ancestors(void) {
  static const int kFlags[] = {ompt_task_explicit | ompt_task_undeferred, ompt_task_implicit, ompt_task_implicit,
                               ompt_task_initial};
  static const int kRegions[] = {2, 2, 1, 0};
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(3)
#pragma omp task if (0)
  {
    for (int level = 0; level < 4; ++level) {
      int flags = 0;
      int number = -1;
      ompt_data_t* region = NULL;
      EXPECT_EQ(ENTRY_POINT(ompt_get_task_info)(level, &flags, NULL, NULL, &region, &number), 2);
      EXPECT(flags == kFlags[level] && (int)region->value == kRegions[level]);
      EXPECT_EQ(number, omp_get_ancestor_thread_num(kRegions[level]));
    }
    for (int level = 0; level < 3; ++level) {
      int size = 0;
      EXPECT(ENTRY_POINT(ompt_get_parallel_info)(level, NULL, &size) == 2 && size == 3 - level);
    }
    EXPECT_EQ(ENTRY_POINT(ompt_get_parallel_info)(3, NULL, NULL), 0);
  }
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = sample, .sa_flags = SA_RESTART}, NULL);
  states();
  ancestors();
  EXPECT(lookup("ompt_no_such_thing") == NULL);
  EXPECT_EQ(ENTRY_POINT(ompt_set_callback)((ompt_callbacks_t)999, NULL), ompt_set_error);
  int state = ompt_state_undefined;
  const char* name = "";
  while (state != ompt_state_wait_lock) EXPECT(ENTRY_POINT(ompt_enumerate_states)(state, &state, &name));
  EXPECT(strcmp(name, "ompt_state_wait_lock") == 0);
}
