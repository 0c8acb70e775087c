// Mistakes that are reported with no setting.
// RUN: %offload-cc %s -o %t
// DEFINE: %{fails} = env HEDDLE_CPU_DEVICES=2 not --crash %t

#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void* llvm_omp_target_alloc_shared(size_t size, int device);
int __tgt_target_kernel(void* site, int64_t device, int teams, int threads, void* kernel, void* arguments);

static double flux[500];

// RUN: %offload-cc -g0 %s -o %t.bare && not --crash %t.bare extend 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: error: 2,000 bytes at 0x{{.*}} ends 800 bytes after
// BARE-NEXT: at line {{[0-9]+}} in extend
// BARE: hint: build with -g
// RUN: %{fails} extend 2>&1 | FileCheck %s --check-prefix=EXTEND
// EXTEND: error: 'flux[100:250]' (2,000 bytes at 0x{{.*}}) ends 800 bytes after a mapping that it overlaps
// EXTEND-NEXT: at {{.*}}errors.c:[[@LINE+5]] in extend
// EXTEND-NEXT: 'flux[0:250]' (2,000 bytes at 0x{{.*}}) was mapped at {{.*}}errors.c:[[@LINE+3]]
// EXTEND-NEXT: hint: a mapping cannot grow
static void extend(void) {
#pragma omp target data map(flux[0 : 250])
#pragma omp target map(flux[100 : 250])
  flux[100] = 1;
}

// RUN: %direct %t update 2>&1 | FileCheck %s --check-prefix=UPDATE
// UPDATE: warning: 'flux[0:20]' {{.*}} starts 80 bytes before a mapping that it overlaps, so it is ignored
// UPDATE-NOT: warning
static void update(void) {
#pragma omp target data map(flux[10 : 10])
  for (int step = 0; step < 3; ++step) {
#pragma omp target update from(flux[0 : 20])
  }
}

// RUN: %{fails} present 2>&1 | FileCheck %s --check-prefix=PRESENT
// PRESENT: error: 'flux[300:10]' (80 bytes at 0x{{.*}}) must be 'present', but is not mapped to device 0 (cpu)
// PRESENT-NEXT: at {{.*}}errors.c:[[@LINE+4]]
// PRESENT-NEXT: of the same object, 'flux[0:250]' {{.*}} was mapped at {{.*}}errors.c:[[@LINE+2]]
static void present(void) {
#pragma omp target data map(flux[0 : 250])
#pragma omp target map(present, tofrom : flux[300 : 10])
  flux[300] = 1;
}

// RUN: %{fails} exhaust 2>&1 | FileCheck %s --check-prefix=EXHAUST
// EXHAUST: error: device 0 (cpu) is out of memory for 'huge[0:length]' (1,152,921,504,606,846,976 bytes
// EXHAUST-NEXT: at {{.*}}errors.c:[[@LINE+7]]
// EXHAUST-NEXT: mappings take 4,000 bytes
// EXHAUST-NEXT: 'flux' (4,000 bytes
static void exhaust(void) {
  char* huge = (char*)(1UL << 61);
  const size_t length = 1UL << 60;
#pragma omp target data map(flux)
#pragma omp target data map(alloc : huge[0 : length])
  flux[0] = 1;
}

// RUN: %{fails} negative 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: 'flux[0:length]' has a negative length, -24 bytes
static void negative(void) {
  volatile int length = -3;
#pragma omp target map(flux[0 : length])
  flux[0] = 1;
}

// RUN: %{fails} device 2>&1 | FileCheck %s --check-prefix=DEVICE
// DEVICE: error: a target construct asks for device 5, but the devices are 0 to 1, and 2 is the host
static void device(void) {
#pragma omp target device(5)
  flux[0] = 1;
}

// RUN: %{fails} version 2>&1 | FileCheck %s --check-prefix=VERSION
// VERSION: error: a target region uses version 5 of the kernel interface, and Heddle knows version 3
static void version(void) {
  int arguments[32] = {5};
  __tgt_target_kernel(NULL, 0, 0, 0, NULL, arguments);
}

// The block in between would have the same address, were freed blocks reused at once.
// RUN: %{fails} twice 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: error: double free: 0x{{.*}} was passed to omp_target_free from {{.*}}errors.c.tmp+0x
// TWICE-NEXT: 100 bytes at 0x{{.*}} on device 0 (cpu) were allocated by omp_target_alloc from
// TWICE-NEXT: they were freed by omp_target_free from
static void twice(void) {
  void* block = omp_target_alloc(100, 0);
  omp_target_free(block, 0);
  omp_target_alloc(100, 0);
  omp_target_free(block, 0);
}

// RUN: %{fails} unknown 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: free of an unknown pointer
static void unknown(void) { omp_target_free(flux, 0); }

// RUN: %{fails} inside 2>&1 | FileCheck %s --check-prefix=INSIDE
// INSIDE: error: free of a pointer into a block
static void inside(void) { omp_target_free((char*)omp_target_alloc(100, 0) + 8, 0); }

// RUN: %{fails} kind 2>&1 | FileCheck %s --check-prefix=KIND
// KIND: error: free of the wrong kind
// KIND: hint: free it with llvm_omp_target_free_shared
static void kind(void) { omp_target_free(llvm_omp_target_alloc_shared(8, 0), 0); }

// RUN: %{fails} elsewhere 2>&1 | FileCheck %s --check-prefix=ELSEWHERE
// ELSEWHERE: error: free on the wrong device
// ELSEWHERE-NEXT: the call names device 0 (cpu)
// ELSEWHERE-NEXT: on device 1 (cpu) were allocated
static void elsewhere(void) { omp_target_free(omp_target_alloc(8, 1), 0); }

int main(int argc, char** argv) {
#define CASE(name) \
  if (argc == 2 && strcmp(argv[1], #name) == 0) name()
  CASE(extend);
  CASE(update);
  CASE(present);
  CASE(exhaust);
  CASE(negative);
  CASE(device);
  CASE(version);
  CASE(twice);
  CASE(unknown);
  CASE(inside);
  CASE(kind);
  CASE(elsewhere);
}
