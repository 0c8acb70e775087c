// Runs some tasks, and ends in the way that its argument names.
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_tasks(long count) {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (long index = 0; index < count; ++index) {
#pragma omp task depend(inout : count)  // TASK
    __asm__ volatile("");
  }
}

static long peak_kilobytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static int oddly_named(void);

static void own_handler(int number) { _exit(number == SIGSEGV ? 42 : 1); }

// Before the tool starts, as the Fortran libraries set theirs.
__attribute__((constructor)) static void prepare(int argc, char** argv) {
  if (strcmp(argv[argc - 1], "handled") == 0) signal(SIGSEGV, own_handler);
  if (strcmp(argv[argc - 1], "close") == 0 && chdir("/") != 0) abort();
}

int main(int argc, char** argv) {
  const char* ending = argv[argc - 1];
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  run_tasks(100);

  if (strcmp(ending, "close") == 0) {
    for (int descriptor = 3; descriptor < 100; ++descriptor) close(descriptor);
    return 0;
  }
  if (strcmp(ending, "fork") == 0) {
    if (fork() == 0) run_tasks(7);
    wait(NULL);
    return 0;
  }
  if (strcmp(ending, "long") == 0) {
    for (int round = 0; round < 100; ++round) run_tasks(1000);
    const long before = peak_kilobytes();
    for (int round = 0; round < 400; ++round) run_tasks(1000);
    printf("%ld\n", peak_kilobytes() - before);
    return 0;
  }
  if (strcmp(ending, "names") == 0) return oddly_named();
  if (strcmp(ending, "kill") == 0) run_tasks(20000);

#pragma omp parallel num_threads(2)  // LAST
  if (omp_get_thread_num() == 1) {
    if (strcmp(ending, "exit") == 0) exit(5);
    if (strcmp(ending, "abort") == 0) abort();
    if (strcmp(ending, "term") == 0) raise(SIGTERM);
    if (strcmp(ending, "kill") == 0) raise(SIGKILL);
    *(volatile int*)(long)argc = 0;
  }
}

#line 7 "a\"b\\c\033[2J\377%s.c"
static int oddly_named(void) {
#pragma omp parallel num_threads(2)
  __asm__ volatile("");
  return 0;
}
