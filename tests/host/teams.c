// Teams on the host.
// RUN: %check-everywhere

#include <omp.h>

#include "check.h"

static void run_league(int teams) {
  static int seen[1000];
  long sum = 0;
#pragma omp teams num_teams(teams) thread_limit(2) reduction(+ : sum)
  {
    sum += omp_get_team_num();
#pragma omp parallel num_threads(5)
    {
      EXPECT_EQ(omp_get_num_teams(), teams);
      EXPECT_EQ(omp_get_num_threads(), 2);
      EXPECT_EQ(omp_get_thread_limit(), 2);
      EXPECT_EQ(omp_get_level(), 1);
#pragma omp atomic
      ++seen[omp_get_team_num()];
    }
  }
  EXPECT_EQ(sum, teams * (teams - 1) / 2);
  for (int team = 0; team < 1000; ++team) {
    EXPECT_EQ(seen[team], team < teams ? 2 : 0);
    seen[team] = 0;
  }
}

static void distribute(int teams) {
  int visits[500] = {0};
  int last = 0;
#pragma omp teams distribute parallel for num_teams(teams) lastprivate(last)
  for (int number = 0; number < 500; ++number) ++visits[last = number];
#pragma omp teams distribute parallel for num_teams(teams) dist_schedule(static, 16) schedule(dynamic)
  for (int number = 0; number < 500; ++number) {
    EXPECT_EQ(omp_get_team_num(), number / 16 % teams);
    ++visits[number];
  }
  for (int number = 0; number < 500; ++number) EXPECT_EQ(visits[number], 2);
  EXPECT_EQ(last, 499);
}

int main(void) {
  run_league(1);
  run_league(3);
  run_league(1000);
  distribute(2);
  distribute(700);

  omp_set_num_teams(6);
  int teams = 0;
#pragma omp teams reduction(+ : teams)
  teams = 1;
  EXPECT_EQ(teams, 6);
  EXPECT_EQ(omp_get_num_teams(), 1);
}
