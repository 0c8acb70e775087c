// Spends known times in known places. They are sleeps, so a busy machine can only lengthen them.
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static void spend(int milliseconds) { usleep(1000 * milliseconds); }

static void lopsided(void) {
#pragma omp parallel num_threads(2)  // LOPSIDED
  if (omp_get_thread_num() == 0) spend(40);
}

static void contended(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2)  // CONTENDED
  {
    if (omp_get_thread_num() == 0) omp_set_lock(&lock);
#pragma omp barrier  // BARRIER
    if (omp_get_thread_num() == 0) {
      spend(100);
    } else {
      omp_set_lock(&lock);  // LOCK
    }
    omp_unset_lock(&lock);
    spend(0);
  }
  omp_destroy_lock(&lock);
}

// No task can finish before the last is created, so every dependence is reported.
static void diamond(void) {
  int top = 0, left = 0, right = 0;
#pragma omp parallel num_threads(2)  // DIAMOND
#pragma omp single
  {
    omp_event_handle_t start;
#pragma omp task depend(out : top) detach(start)  // TOP
    spend(1);
#pragma omp task depend(in : top) depend(out : left)
    spend(2);
#pragma omp task depend(in : top) depend(out : right)
    spend(2);
#pragma omp task depend(in : left, right)  // BOTTOM
    spend(1);
    omp_fulfill_event(start);
    for (int index = 0; index < 25; ++index) {
#pragma omp task  // MANY
      spend(1);
    }
  }
}

int main(void) {
  spend(100);
  for (int round = 0; round < 3; ++round) lopsided();
  spend(400);
  contended();
  diamond();
  return 3;
}
