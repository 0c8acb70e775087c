// A tool hears of every task that another must wait for, also where the runtime joins many edges into one.
// RUN: %check-everywhere %tool-flags

#include "Inputs/tool.h"

static int created;
static unsigned predecessors[16];

static void create(ompt_data_t* creator, const ompt_frame_t* frame, ompt_data_t* task) {
  EXPECT(creator != NULL && frame != NULL);
  task->value = created++;
}

static void block(ompt_data_t* earlier, ompt_data_t* later) { predecessors[later->value] |= 1U << earlier->value; }

static void register_callbacks(void) {
  LISTEN(task_create, create);
  LISTEN(task_dependence, block);
}

int main(void) {
  int value = 0;
#pragma omp parallel num_threads(1)
  {
#pragma omp task depend(out : value) shared(value)
    value = 1;
    for (int reader = 0; reader < 8; ++reader) {
#pragma omp task depend(in : value) shared(value)
      EXPECT_EQ(value, 1);
    }
#pragma omp task depend(out : value) shared(value)
    value = 2;
  }
  for (int reader = 1; reader <= 8; ++reader) EXPECT_EQ(predecessors[reader], 1);
  EXPECT_EQ(predecessors[9], 0x1fe);
}
