// Where regions run, and what Heddle says about it.
// RUN: %offload-cc %s -o %t
// RUN: %direct %t 2>&1 | FileCheck %s --check-prefix=DEVICE --implicit-check-not=heddle:
// RUN: env HEDDLE_DEVICE=' CPU ' OMP_TARGET_OFFLOAD=mandatory %direct %t | FileCheck %s --check-prefix=DEVICE
// DEVICE: devices 1, initial 0, teams

// RUN: env OMP_NUM_TEAMS=2 OMP_NUM_TEAMS_DEV_0=5 %direct %t | FileCheck %s --check-prefix=TEAMS
// RUN: env OMP_NUM_THREADS=3 OMP_NUM_THREADS_DEV=5 %direct %t | FileCheck %s --check-prefix=TEAMS
// RUN: env OMP_NUM_THREADS=5 OMP_NUM_THREADS_DEV_1=3 %direct %t | FileCheck %s --check-prefix=TEAMS
// TEAMS: teams 5

// RUN: env OMP_TARGET_OFFLOAD=disabled %direct %t | FileCheck %s --check-prefix=HOST
// HOST: devices 0, initial 1

// RUN: env OMP_DEFAULT_DEVICE=initial %direct %t | FileCheck %s --check-prefix=CHOSEN-HOST
// CHOSEN-HOST: devices 1, initial 1

// RUN: env HEDDLE_DEVICE=cuda not --crash %t 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: error: {{.*}} has code for the host's architecture, which the cuda device that HEDDLE_DEVICE asks for cannot
// run

// The GPU modules stay out of a program with no GPU code.
// RUN: env LD_DEBUG=files %direct %t 2>&1 | FileCheck %s --check-prefix=MODULES --implicit-check-not=cuda.so
// --implicit-check-not=emu.so MODULES: libomp-heddle

// An image for another device: the same program, with the machine in its image's header changed to AMD's GPU.
// RUN: python3 %S/Inputs/retarget.py %t %t.amd
// RUN: %direct %t.amd 2>%t.err | FileCheck %s --check-prefix=HOST && FileCheck %s --check-prefix=FOREIGN < %t.err
// RUN: env OMP_TARGET_OFFLOAD=mandatory not --crash %t.amd 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: has code for an AMD GPU, which no device here can run

// RUN: env LIBOMPTARGET_INFO=-1 %direct %t 2>&1 | FileCheck %s --check-prefix=INFO
// INFO: device 0: {{.*}}settings.c:{{[0-9]+}} in main starts a target region
// INFO: from: 'facts' (8 bytes
// INFO: mapped 'facts' (8 bytes at 0x{{.*}}) to 0x
// INFO: found 'facts' {{.*}} now 1 reference
// INFO: launching __omp_offloading_{{.*}}_main_
// INFO: copying 'facts' {{.*}} from device address
// INFO: unmapped 'facts'
// INFO: nothing is mapped
// RUN: env LIBOMPTARGET_INFO=32 %direct %t 2>&1 | FileCheck %s --check-prefix=COPIES --implicit-check-not=heddle:
// COPIES: heddle: device 0: copying 'facts'

#include <omp.h>
#include <stdio.h>

int main(void) {
  int facts[2];
#pragma omp target teams map(from : facts)
  if (omp_get_team_num() == 0) {
    facts[0] = omp_is_initial_device();
    facts[1] = omp_get_num_teams();
  }
  printf("devices %d, initial %d, teams %d\n", omp_get_num_devices(), facts[0], facts[1]);
}
