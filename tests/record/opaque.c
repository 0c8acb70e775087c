// A type that is compared as bytes counts them from the start of the variable, whatever the size of its elements.
// RUN: %in-new-folder
// RUN: %heddle cc --offload=cpu -g -O1 %s -o opaque
// RUN: %heddle record -o run.heddle -- ./opaque
// RUN: %exits 1 %heddle diff run.heddle | FileCheck %s
// CHECK: byte 35: 0x00 before, 0x07 after

int main(void) {
  long double wide[4] = {0};
#pragma omp target map(wide)
  ((char*)wide)[35] = 7;
}
