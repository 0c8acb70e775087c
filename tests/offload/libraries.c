// Images that come and go with dlopen, in a program that has none of its own.
// RUN: %offload-cc -shared -fPIC %S/Inputs/plugin.c -o %t.one.so
// RUN: %offload-cc -shared -fPIC -DFACTOR=100 %S/Inputs/plugin.c -o %t.hundred.so
// RUN: %heddle cc -I%S/../support %s -o %t
// RUN: not --crash %t %t.one.so %t.hundred.so 2>&1 | FileCheck %s

#include <dlfcn.h>
#include <omp.h>

#include "check.h"

typedef int (*CountCall)(int*);

static CountCall load(const char* path, void** library) {
  *library = dlopen(path, RTLD_NOW);
  EXPECT(*library != NULL);
  return (CountCall)dlsym(*library, "count_call");
}

int main(int argc, char** argv) {
  EXPECT_EQ(argc, 3);
  EXPECT_EQ(omp_get_num_devices(), 0);
  static int data[2][3];
  // One thread's library loads on the device while the other's is being opened or closed.
#pragma omp parallel for num_threads(2)
  for (int which = 0; which < 2; ++which) {
    const int factor = which == 0 ? 1 : 100;
    for (int round = 0; round < 50; ++round) {
      void* library;
      const CountCall count_call = load(argv[1 + which], &library);
      EXPECT_EQ(count_call(data[which]), factor);
      EXPECT_EQ(count_call(data[which]), 2 * factor);
      dlclose(library);
    }
  }
  EXPECT_EQ(omp_get_num_devices(), 1);

  // The mapping has outlived the library that named it.
  // CHECK: error: 'data[0:2]' {{.*}} ends 4 bytes after a mapping that it overlaps
  // CHECK: {{^}}  8 bytes at 0x{{.*}} was mapped at an unknown line
  void* library;
  load(argv[1], &library)(&data[0][1]);
}
