// The launch that crashes is stored before it starts, and crashes again when it is replayed.
// RUN: %in-new-folder
// RUN: %heddle cc --offload=cpu -g -O1 %s -o program
// RUN: (%heddle record -o run.heddle -- ./program 2>&1 || true) | FileCheck %s --check-prefix=RECORD
// RUN: %heddle cc --offload=cpu -g -O1 -DFIXED %s -o fixed
// RUN: rm program
// RUN: ls | xargs | grep -x 'fixed run.heddle'
// RECORD: the recording ended early; 'run.heddle' holds 3 launches
// RECORD-NEXT: launch 3 (main:{{[0-9]+}}) has its input and no output

// RUN: %heddle inspect run.heddle | grep -E '^ +3 .*(did not finish|failed)$'
// RUN: %exits 1 %heddle replay run.heddle --verify | FileCheck %s
// CHECK: launch 2 {{.*}}: verified
// CHECK: launch 3 {{.*}}: FAILED
// RUN: %heddle extract run.heddle --launch 3 -o small.heddle
// RUN: %exits 1 %heddle replay small.heddle | grep 'FAILED'
// RUN: %exits 2 %heddle diff small.heddle | grep 'launch 3 did not finish'
// RUN: %heddle replay small.heddle --verify --image-from fixed | grep 'no recorded output to verify'

struct Link {
  struct Link* next;
  int visits;
};

int main(void) {
  struct Link links[2] = {0};
#pragma omp target data map(links)
  for (int steps = 0; steps < 3; ++steps) {
#pragma omp target
    {
      links[0].next = &links[1];
      struct Link* link = links;
      for (int step = 0; step < steps; ++step) link = link->next;
#ifdef FIXED
      if (link != 0)
#endif
        // CHECK: fault.c:[[@LINE+1]]
        ++link->visits;
    }
  }
}
// CHECK: it did not finish when it was recorded either
