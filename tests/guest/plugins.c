// A program without OpenMP of its own loads and unloads plugins that have it.
// RUN: %clang -shared -fPIC %S/Inputs/plugin.c -o %t.clang.so && %gcc -shared -fPIC %S/Inputs/plugin.c -o %t.gcc.so
// RUN: %gcc -fno-openmp -D_GNU_SOURCE %s -o %t
// RUN: rm -rf %t.dir && mkdir %t.dir && cd %t.dir && env HOME=. TMPDIR=. %run %t %t.clang.so %t.gcc.so
// RUN: rmdir %t.dir

#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include "Inputs/guest.h"

struct ProcessState {
  long threads;
  long caught_signals;
  long blocked_signals;
  long free_descriptor;
  long variables;
  cpu_set_t processors;
};

static struct ProcessState state_of_process(void) {
  struct ProcessState state = {process_status("Threads:"), process_status("SigCgt:"), process_status("SigBlk:"),
                               dup(0)};
  close((int)state.free_descriptor);
  while (environ[state.variables] != NULL) ++state.variables;
  sched_getaffinity(0, sizeof state.processors, &state.processors);
  return state;
}

static void use_plugin(const char* path) {
  void* plugin = dlopen(path, RTLD_NOW);
  EXPECT(plugin != NULL);
  ((void (*)(void))dlsym(plugin, "work"))();
  dlclose(plugin);
}

int main(int argc, char** argv) {
  EXPECT_EQ(argc, 3);
  const struct ProcessState before = state_of_process();
  dlclose(dlopen(argv[1], RTLD_NOW));
  const struct ProcessState after = state_of_process();
  EXPECT(memcmp(&before, &after, sizeof before) == 0);

  size_t settled = 0;
  for (int round = 0; round < 1100; ++round) {
    use_plugin(argv[1 + round % 2]);
    if (round == 100) settled = mallinfo2().uordblks;
  }
  EXPECT_EQ(process_status("Threads:"), 3);
  // Less than 100 bytes a round: the threads' caches of tasks may still be filling.
  EXPECT(mallinfo2().uordblks < settled + 100000);
}
