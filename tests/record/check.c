// A read past a block goes unnoticed while recording, and the checker finds it in the replay.
// RUN: %in-new-folder
// RUN: %heddle cc --offload=cpu -g -O1 %s -o program
// RUN: %heddle record -o run.heddle -- ./program
// RUN: %heddle replay run.heddle --launch 1 --check --verify 2>&1 | FileCheck %s --check-prefix=CLEAN
// RUN: %exits 66 %heddle replay run.heddle --launch 2 --check | FileCheck %s
// CLEAN-NOT: error:
// CLEAN: launch 1 {{.*}}: verified
// CLEAN-NOT: error:

// RUN: %if emu %{ %heddle cc --offload=gpu -g -O1 %s -o program %}
// RUN: %if emu %{ %heddle record --force --device emu -o run.heddle -- ./program %}
// RUN: %if emu %{ %heddle replay run.heddle --launch 1 --check --verify 2>&1 | FileCheck %s --check-prefix=CLEAN %}
// RUN: %if emu %{ %exits 66 %heddle replay run.heddle --launch 2 --check | FileCheck %s %}

int main(void) {
  double storage[64] = {0};
  // The pointer lies before its block, and has to move with it.
  struct {
    double* flux;
    double last;
  } window = {storage, 0};
  for (int end = 63; end <= 64; ++end) {
#pragma omp target map(window, window.flux[32 : 32])
    // CHECK: error: out-of-bounds: {{.*}}'window.flux[32:32]'
    // CHECK: check.c:[[@LINE+1]]
    window.last = window.flux[end] + 1;
  }
}
