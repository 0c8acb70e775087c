// A task's memory covers its private data and its pointers to shared data, however the task comes to run.
// RUN: %check-everywhere %tool-flags

#include <string.h>

#include "Inputs/tool.h"

static void register_callbacks(void) {}

static const long kMark = 0x1122334455667788;

static void expect_covered(const long* mark, const int* shared) {
  void* address = NULL;
  size_t size = 0;
  EXPECT_EQ(ENTRY_POINT(ompt_get_task_memory)(&address, &size, 0), 0);
  // The compiler may work on a copy on the stack, so this looks for the values.
  EXPECT(memmem(address, size, mark, sizeof *mark) != NULL);
  EXPECT(memmem(address, size, (const void*)&shared, sizeof shared) != NULL);
  EXPECT(ENTRY_POINT(ompt_get_task_memory)(&address, &size, 1) == 0 && size == 0);
}

int main(int argc, char** argv) {
  (void)argv;
  int shared = 0;
#pragma omp parallel
#pragma omp single
  {
    void* address = NULL;
    size_t size = 1;
    EXPECT(ENTRY_POINT(ompt_get_task_memory)(&address, &size, 0) == 0 && size == 0);
    long mark = kMark + argc;
    // So many that some run at once.
    for (int task = 0; task < 2000; ++task) {
#pragma omp task firstprivate(mark) shared(shared) if (task % 7 != 0)
      expect_covered(&mark, &shared);
    }
#pragma omp taskloop firstprivate(mark) shared(shared) grainsize(3)
    for (int number = 0; number < 30; ++number) expect_covered(&mark, &shared);
    omp_event_handle_t event;
#pragma omp task firstprivate(mark) shared(shared) detach(event)
    expect_covered(&mark, &shared);
    omp_fulfill_event(event);
  }
}
