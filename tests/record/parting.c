// Two runs whose memory is the same before a launch part for other reasons than a race, and diff names them.
// RUN: %in-new-folder
// RUN: %heddle cc --offload=cpu -g -O1 %s -o named
// RUN: %heddle cc --offload=cpu -O1 %s -o plain
// RUN: for run in k1 k2 p1 p2 t1 t2; do %heddle record -o $run -- ./named $run; done
// RUN: for run in k1 v1 v2; do %heddle record -o plain-$run -- ./plain $run; done
// RUN: %exits 1 %heddle diff k1 k2 | grep 'k2 runs main:[0-9]* instead'
// RUN: %exits 1 %heddle diff p1 p2 | grep "'chosen' points elsewhere"
// RUN: %exits 1 %heddle diff t1 t2 | grep 'other numbers of teams or threads'
// RUN: %exits 1 %heddle diff plain-v1 plain-v2 | grep 'so may argument 2, of unknown type (0x1 and 0x2)'
// RUN: %heddle diff k1 plain-k1 | grep 'agree in 1 launch'

// An edit that moves the regions leaves them the same kernels.
// RUN: (echo; echo; echo; cat %s) > moved.c
// RUN: %heddle cc --offload=cpu -O1 moved.c -o moved
// RUN: %heddle record -o moved-k1 -- ./moved k1
// RUN: %heddle diff k1 moved-k1 | grep 'agree in 1 launch'
// RUN: %exits 1 %heddle diff k2 moved-k1 | grep 'instead'

#include <omp.h>

int main(int count, char** words) {
  if (count != 2) return 2;
  const char what = words[1][0];
  long variant = words[1][1] - '0';
  long first[4] = {0};
  long second[4] = {0};
  long* chosen = variant == 1 ? first : second;
#pragma omp target data map(first, second)
  {
    if (what == 'k' && variant == 1) {  // NOLINT(bugprone-branch-clone): it cannot see into the regions
#pragma omp target
      first[0] = 1;
    } else if (what == 'k') {
#pragma omp target
      first[0] += 1;
    } else if (what == 'p') {
#pragma omp target
      chosen[0] = 1;
    } else if (what == 'v') {
#pragma omp target
      first[0] = variant;
    } else {
#pragma omp target teams num_teams(variant)
      if (omp_get_team_num() == 0) first[0] = omp_get_num_teams();
    }
  }
}
