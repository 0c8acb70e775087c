// The emulator as a guest: launches from many threads and from a forked child, the program's own signal handlers, and
// a cache that leaves nothing to compile.
// RUN: %emu-cc -O2 -g %s -o %t && rm -rf %t.cache
// RUN: env HEDDLE_CACHE_DIR=%t.cache %run %t compiles
// RUN: env HEDDLE_CACHE_DIR=%t.cache %run %t cached
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static volatile sig_atomic_t children_ended;
static sigjmp_buf after_fault;

static void on_child(int signal __attribute__((unused))) { children_ended = children_ended + 1; }
static void on_fault(int signal __attribute__((unused))) { siglongjmp(after_fault, 1); }

static long sum_below(long count) {
  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(9) thread_limit(70) reduction(+ : sum)
  for (long index = 0; index < count; ++index) sum += index;
  return sum;
}

static void* launch_often(void* seed) {
  for (long count = (long)seed; count < (long)seed + 20; ++count) EXPECT_EQ(sum_below(count), count * (count - 1) / 2);
  return NULL;
}

static int has_llvm_loaded(void) {
  FILE* const maps = fopen("/proc/self/maps", "r");
  EXPECT(maps != NULL);
  int found = 0;
  for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) found |= strstr(line, "libLLVM") != NULL;
  fclose(maps);
  return found;
}

int main(int argc, char** argv) {
  EXPECT_EQ(argc, 2);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child}, NULL);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);

  pthread_t threads[5];
  for (long index = 0; index < 5; ++index) pthread_create(&threads[index], NULL, launch_often, (void*)(1000 * index));
  for (long index = 0; index < 5; ++index) pthread_join(threads[index], NULL);
  EXPECT_EQ(children_ended, strcmp(argv[1], "compiles") == 0);
  EXPECT(!has_llvm_loaded());

  if (sigsetjmp(after_fault, 1) == 0) {
    *(volatile int*)8 = 1;
    abort();
  }

  const pid_t child = fork();
  if (child == 0) _exit(sum_below(1000) == 499500 ? 0 : 1);
  int status = -1;
  while (waitpid(child, &status, 0) != child) {
  }
  EXPECT_EQ(status, 0);
}
