#include <omp.h>
#include <stdlib.h>

enum { kCount = 1000 };

int main(void) {
  static double constant[kCount], state[kCount];
  for (int index = 0; index < kCount; ++index) constant[index] = index + 1;

  // Only the first copy of `constant` is needed. `state` changes on both sides each time.
  for (int round = 0; round < 5; ++round) {
    state[0] += 1;
#pragma omp target teams distribute parallel for map(to : constant) map(tofrom : state)  // STEP
    for (int index = 0; index < kCount; ++index) state[index] += constant[index];
  }

#pragma omp target enter data map(to : state)  // ENTER
#pragma omp target update from(state) nowait   // UPDATE
#pragma omp taskwait

  for (int teams = 1; teams <= 400; ++teams) {
#pragma omp target teams distribute num_teams(teams) map(alloc : constant)  // LEAGUES
    for (int index = 0; index < kCount; ++index) constant[index] = 0;
  }

  const int device = omp_get_default_device();
  char* block = omp_target_alloc(200, device);
  omp_target_memcpy(block, block, 100, 100, 0, device, device);  // WITHIN
  omp_target_free(block, device);
  return state[1] != 10;
}
