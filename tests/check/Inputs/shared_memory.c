// Correct with no argument. With one, a thread reads one element past a team's shared array.

#include <omp.h>

#include "check.h"

enum { kThreads = 64, kTeams = 4 };

int main(int count, char** words) {
  const int shift = count > 1 && words[1] != NULL;
  int values[kThreads * kTeams];
  long sum = 0;
#pragma omp target teams num_teams(kTeams) thread_limit(kThreads) map(from : values)
  {
    int tile[kThreads];
    const int team = omp_get_team_num();
#pragma omp parallel for
    for (int i = 0; i < kThreads; ++i) tile[i] = i;
#pragma omp parallel for
    for (int i = 0; i < kThreads; ++i) {
      values[team * kThreads + i] = tile[i + shift];  // past [emu] out-of-bounds: past the end of the shared variable
    }
  }
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : values)
  for (int i = 0; i < kThreads * kTeams; ++i) sum += values[i];
  if (shift == 0) EXPECT_EQ(sum, kTeams * kThreads * (kThreads - 1) / 2);
  return 0;
}
