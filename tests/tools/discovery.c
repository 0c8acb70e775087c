// How a tool is found, and `omp_control_tool`.
// RUN: %clang %s -o %t && %gcc %tool-flags -fno-openmp -shared -fPIC %S/Inputs/library_tool.c -o %t.so
// RUN: env OMP_TOOL_LIBRARIES=libm.so.6:%t.missing:%t.so OMP_TOOL_VERBOSE_INIT=stdout %run %t 2>%t.err | FileCheck %s
// RUN: grep 'warning: OMP_TOOL_LIBRARIES: cannot load a tool: .*missing' %t.err
// CHECK: the process: no tool there wants to start
// CHECK: libm.so.6: it has no ompt_start_tool
// CHECK: offered 202111 by Heddle
// CHECK: .so: its tool starts
// CHECK: answer 37
// CHECK: finalized
// RUN: env LD_PRELOAD=%t.so %run %t | grep 'answer 37'
// RUN: env OMP_TOOL_LIBRARIES=%t.so TOOL_FORKS=1 %run %t | grep -c 'answer 37' | grep -x 2
// RUN: env OMP_TOOL_LIBRARIES=%t.so TOOL_IS_DEAF=1 %run %t | grep 'answer -1'
// RUN: env OMP_TOOL_LIBRARIES=%t.so TOOL_DECLINES=1 %run %t | FileCheck %s --check-prefix=NONE
// RUN: env OMP_TOOL_LIBRARIES=%t.so OMP_TOOL=Disabled %run %t | FileCheck %s --check-prefix=NONE
// NONE: answer -2
// NONE-NOT: finalized

#include <stddef.h>
#include <stdio.h>

int omp_control_tool(int command, int modifier, void* argument);

int main(void) { printf("answer %d\n", omp_control_tool(3, 7, NULL)); }
