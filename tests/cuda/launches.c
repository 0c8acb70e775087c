// What reaches the driver for each launch, and what a user reads when something goes wrong.
// RUN: %gpu-cc --offload=gpu %s -o %t
// RUN: env DOUBLE_GPUS=2 %run %t 2>&1 | FileCheck %s --implicit-check-not=heddle: --implicit-check-not='gpu 1'
// RUN: env DOUBLE_GPUS=2 OMP_DEFAULT_DEVICE=1 DOUBLE_CAPABILITY=103 %run %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SECOND --implicit-check-not='gpu 0'
// RUN: env DOUBLE_FAULTY_LAUNCH=3 not --crash %t 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: env DOUBLE_PTXAS=false not --crash %t 2>&1 | FileCheck %s --check-prefix=REJECTED
// RUN: env DOUBLE_CAPABILITY=61 not --crash %t 2>&1 | FileCheck %s --check-prefix=OLD

// Eight processes fill one cache. A later one needs no compiler, and a damaged entry is made again.
// RUN: rm -rf %t.cache
// RUN: export HEDDLE_CACHE_DIR=%t.cache HEDDLE_CACHE_SIZE=1M; unset DOUBLE_PTXAS
// RUN: seq 8 | xargs -P8 -I{} %t 2>/dev/null
// RUN: ls %t.cache | count 1
// RUN: stat -c %%i %t.cache/* >%t.entry && %t 2>/dev/null && stat -c %%i %t.cache/* | diff - %t.entry

// Lanes of a warp reach the runtime's barriers from different places, which the aligned forms do not allow.
// RUN: grep -q 'barrier\.sync' %t.cache/* && not grep -E 'bar(\.cta)?\.sync|\.aligned' %t.cache/*

// Tracing and asserts leave nothing in a kernel unless they are on.
// RUN: not grep -E 'write_trace|ld.*__heddle_environment|call' %t.cache/*
// RUN: truncate -s 2000 %t.cache/* && %t 2>&1 | FileCheck %s
// RUN: %heddle run --device-trace=calls --trace-kernel=none -- %t 2>/dev/null
// RUN: grep -l write_trace %t.cache/* | count 1
// RUN: ls %t.cache | count 2

#include <stdio.h>

static double values[1000];

static void scale(int length) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < length; ++i) values[i] *= 2;
}

static void sum(long length) {
  double total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (long i = 0; i < length; ++i) total += values[i % 1000];
}

int main(void) {
#pragma omp target enter data map(to : values)
  scale(1);
  sum(1L << 40);
  fputs("warm\n", stderr);
  scale(1000);
  sum(1L << 40);
  fputs("end\n", stderr);
}

// CHECK: gpu 0: context
// CHECK: gpu 0: load PTX for sm_90
// CHECK-NOT: stack limit
// CHECK: warm
// CHECK-NEXT: gpu 0: launch {{.*}}scale_l{{[0-9]+}} 8x128: {{[0-9]+}} 1000 {{[0-9]+$}}
// CHECK-NEXT: gpu 0: wait
// CHECK-NEXT: gpu 0: upload 8
// CHECK-NOT: {{allocate|pin|stream|upload}}
// CHECK: gpu 0: launch {{.*}}sum_l{{[0-9]+}} 160x128:
// CHECK-NOT: {{allocate|pin|stream|upload}}
// CHECK: gpu 0: download 8
// CHECK-NEXT: gpu 0: wait
// CHECK-NEXT: end

// SECOND: gpu 1: load PTX for sm_100
// SECOND: end

// FAULT: heddle: error: {{.*}}illegal memory access
// FAULT-NEXT: latest launch: scale_l{{[0-9]+}} (SPMD mode, 8 teams of 128 threads)
// FAULT-NEXT: before that: sum_l{{[0-9]+}} (SPMD mode, 160 teams of 128 threads)
// FAULT-NEXT: before that: scale_l{{[0-9]+}} (SPMD mode, 1 team of 128 threads)

// REJECTED: heddle: error: {{.*}}cannot load the kernels
// REJECTED-NEXT: the assembler's log

// OLD: heddle: error: {{.*}}the GPU is sm_61, and Heddle needs sm_70 or later
