// Cubins, built with the real toolkit.
// REQUIRES: cuda-toolkit
// RUN: %heddle c++ --offload=sm_90 -O2 %s -o %t 2>/dev/null
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=heddle:
// RUN: env DOUBLE_CAPABILITY=80 not --crash %t 2>&1 | FileCheck %s --check-prefix=OTHER
// RUN: not grep -q 'leaves on the termination signal\|region begins' %t
// RUN: %heddle c++ --offload=sm_90 -O0 -fopenmp-target-debug=3 %s -o %t.traced 2>/dev/null
// RUN: grep -q 'region begins' %t.traced
// RUN: not %heddle c++ --offload=sm_60 %s 2>&1 | FileCheck %s --check-prefix=OLD

#include <cmath>

#pragma omp begin declare target
volatile double seed = 1;
double computed = std::sin(seed);

int collatz(int n) { return n == 1 ? 0 : 1 + collatz(n % 2 == 0 ? n / 2 : 3 * n + 1) * collatz(n / 2); }
#pragma omp end declare target

int main(int argc, char**) {
#pragma omp target parallel num_threads(33)
  computed = collatz(argc);
}

// CHECK: load cubin
// CHECK-NEXT: stack limit 8192
// CHECK: copy 8
// CHECK: launch nvptx$device$init 1x1
// CHECK: launch {{.*}}main_l{{[0-9]+}} 1x33

// OTHER: the GPU is sm_80 and the cubin is for sm_90; build with --offload=gpu or --offload=sm_80
// OLD: heddle: error: --offload needs sm_70 or later, not 'sm_60'
