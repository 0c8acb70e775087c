// usage: rank [bug|family|cores]. It needs no MPI library, only a launcher.
#define _GNU_SOURCE
#include <omp.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static int cells[100];

static void work(int mapped) {
  int* pointer = cells;
#pragma omp target map(pointer[0 : mapped])
  for (int index = 0; index < 100; ++index) ++pointer[index];
#pragma omp parallel num_threads(1)
  for (int task = 0; task < 2; ++task) {
#pragma omp task depend(inout : cells)
    ++cells[0];
  }
}

#pragma omp declare target
static int strays_from(const cpu_set_t* given) {
  cpu_set_t own;
  sched_getaffinity(0, sizeof own, &own);
  return memcmp(&own, given, sizeof own) != 0;
}
#pragma omp end declare target

/// The launcher has bound the rank to one processor.
static void keep_to_cores(void) {
  cpu_set_t given;
  sched_getaffinity(0, sizeof given, &given);
  EXPECT(CPU_COUNT(&given) == 1 && omp_get_max_threads() == 1 && omp_get_num_procs() == 1);
  int strays = 0;
  int threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : strays)
  strays += strays_from(&given);
#pragma omp target teams reduction(+ : strays, threads) map(to : given)
#pragma omp parallel reduction(+ : strays, threads)
  {
    strays += strays_from(&given);
    ++threads;
  }
  EXPECT(strays == 0 && threads == 1);
  puts("kept");
}

int main(int count, char** arguments) {
  const char* mode = count > 1 ? arguments[1] : "";
  const char* rank = getenv("OMPI_COMM_WORLD_RANK");
  if (strcmp(mode, "cores") == 0) keep_to_cores();
  work(strcmp(mode, "bug") == 0 && rank != NULL && strcmp(rank, "1") == 0 ? 96 : 100);
  if (strcmp(mode, "family") != 0) return 0;
  if (fork() == 0) {
    work(100);
    work(100);
    exit(0);
  }
  if (fork() == 0) execl(arguments[0], arguments[0], NULL);
  while (wait(NULL) > 0) {
  }
  work(100);
  work(100);
}
