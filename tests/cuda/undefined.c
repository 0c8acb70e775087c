// A kernel that calls what the GPU lacks is named before the driver sees it.
// RUN: %gpu-cc --offload=gpu %s -o %t
// RUN: not --crash %t 2>&1 | FileCheck %s
// CHECK: heddle: error: {{.*}}the kernels use 'getpid', which nothing defines for the GPU

#include <unistd.h>

int main(void) {
  int id = 0;
#pragma omp target map(from : id)
  id = getpid();
  return id;
}
