// The compiler of kernels names a lack of memory, also inside LLVM's own library.
// RUN: %heddle cc --offload=gpu --offload-device-only -emit-llvm -c %s -o %t.bc
// RUN: %clang -fno-openmp -DPRELOAD -shared -fPIC %s -o %t.so
// RUN: compile() { timeout 60 env LD_PRELOAD=%t.so %build-dir/lib/heddle/cuda-compile 0 sm_90 78 <%t.bc 2>&1; }
// RUN: for call in 15000 16000 17000 18000; do FIRST_FAILURE=$call compile || true; done >%t.out
// RUN: grep -c '^heddle: error: out of memory' %t.out | grep -x 4
#include <stdlib.h>

#ifdef PRELOAD
void* __libc_malloc(size_t size);

void* malloc(size_t size) {
  static long calls;
  return ++calls >= strtol(getenv("FIRST_FAILURE"), NULL, 10) ? NULL : __libc_malloc(size);
}
#else
void kernel(int* values) {
#pragma omp target teams distribute parallel for map(values[0 : 9])
  for (int index = 0; index < 9; ++index) ++values[index];
}
#endif
