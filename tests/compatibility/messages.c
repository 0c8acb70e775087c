// What the runtime says about settings and error directives.
// REQUIRES: clang, gcc
// RUN: %clang -g -fopenmp-version=51 %s -o %t.clang && %gcc %s -o %t.gcc

// RUN: env KMP_DUPLICATE_LIB_OK=TRUE KMP_INIT_AT_FORK=FALSE OMP_NUM_THREADS= %run %t.gcc 2>&1 | count 0
// RUN: env OMP_NUM_THREADS=abc KMP_WARNINGS=off %run %t.gcc 2>&1 | count 0

// RUN: env OMP_NUM_THREADS=abc %run %t.clang 2>&1 | FileCheck %s --check-prefix=BAD --implicit-check-not=heddle
// BAD: heddle: warning: OMP_NUM_THREADS='abc' is not a number from 1 to 8192, or a list of them; using {{[0-9]+$}}

// RUN: env OMP_DISPLAY_ENV=true OMP_STACKSIZE='16 m' %run %t.gcc 2>&1 | FileCheck %s --check-prefix=DISPLAY
// DISPLAY: OPENMP DISPLAY ENVIRONMENT BEGIN
// DISPLAY-NEXT: _OPENMP = '202111'
// DISPLAY: [host] OMP_STACKSIZE = '16M'
// DISPLAY-NOT: KMP_
// DISPLAY: OPENMP DISPLAY ENVIRONMENT END

// RUN: not %run %t.clang error 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not %run %t.gcc error 2>&1 | FileCheck %s --check-prefix=ERROR
// ERROR: heddle: warning: the program reached an error directive{{( at .*messages.c:[0-9]+)?}}: 100%s sure
// ERROR-NEXT: heddle: error: the program reached an error directive{{( at .*messages.c:[0-9]+)?$}}

// When a whole team reaches a fatal one, the exit handlers still run to their end.
// RUN: not %run %t.clang whole team 2>&1 | grep 'handler has finished'
// RUN: not %run %t.gcc whole team 2>&1 | grep 'handler has finished'

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void slow_handler(void) {
  usleep(200000);
  puts("the handler has finished");
}

int main(int count, char** arguments) {
  (void)arguments;
#pragma omp parallel
  if (omp_get_max_threads() < 1) __builtin_trap();
  if (count > 2) {
    atexit(slow_handler);
#pragma omp parallel num_threads(3)
    {
#pragma omp error at(execution)
    }
  }
  if (count > 1) {
#pragma omp error at(execution) severity(warning) message("100%s sure")
#pragma omp error at(execution)
  }
}
