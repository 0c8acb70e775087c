// Finalising early ends every thread and task, once. The program goes on with its threads, and the tool hears no more.
// RUN: %check-everywhere %tool-flags
// RUN: env INSIDE_REGION=1 %run %t.gcc

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "Inputs/tool.h"

static atomic_int open_threads, open_tasks, all_threads;
static _Thread_local int kept;

static void begin_thread(ompt_thread_t type, ompt_data_t* data) {
  EXPECT(finalizations == 0 && (type == ompt_thread_initial || type == ompt_thread_worker));
  data->ptr = &kept;
  ++open_threads;
  ++all_threads;
}

static void end_thread(ompt_data_t* data) {
  EXPECT(finalizations == 0 && data->ptr == &kept);
  --open_threads;
}

static void implicit_task(ompt_scope_endpoint_t endpoint) {
  EXPECT_EQ(finalizations, 0);
  open_tasks += endpoint == ompt_scope_begin ? 1 : -1;
}

static void register_callbacks(void) {
  LISTEN(thread_begin, begin_thread);
  LISTEN(thread_end, end_thread);
  LISTEN(implicit_task, implicit_task);
}

static void* nest(void* unused) {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
  ++kept;
  return unused;
}

// The members of a region must agree on how to share a loop and to end, whenever the tool goes.
static void finalize_inside_region(void) {
  atomic_int iterations = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) {
      while (iterations == 0) sched_yield();
      ENTRY_POINT(ompt_finalize_tool)();
    }
#pragma omp for schedule(dynamic) nowait
    for (int number = 0; number < 1000; ++number) ++iterations;
  }
  EXPECT(iterations == 1000 && finalizations == 1);
}

int main(void) {
  if (getenv("INSIDE_REGION") != NULL) return finalize_inside_region(), 0;
  nest(NULL);
  // Workers' tasks end with their region, not when the next one begins.
  EXPECT_EQ(open_tasks, 1);
  pthread_t visitor;
  pthread_create(&visitor, NULL, nest, NULL);
  pthread_join(visitor, NULL);

  ENTRY_POINT(ompt_finalize_tool)();
  EXPECT(finalizations == 1 && all_threads == 8 && open_threads == 0 && open_tasks == 0);
  ENTRY_POINT(ompt_finalize_tool)();
  nest(NULL);
#pragma omp parallel num_threads(2)
#pragma omp task if (0)
  EXPECT_EQ(kept, 2);
}
