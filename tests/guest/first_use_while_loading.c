// One thread first uses OpenMP while another is in the constructor of a plugin that uses it too.
// RUN: %gcc -shared -fPIC %S/Inputs/eager_plugin.c -o %t.so && %gcc -rdynamic %s -o %t && %run %t %t.so

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>

#include "Inputs/guest.h"

_Atomic int is_loading;

static void* load(void* path) { return dlopen(path, RTLD_NOW); }

int main(int argc, char** argv) {
  EXPECT_EQ(argc, 2);
  pthread_t loader;
  pthread_create(&loader, NULL, load, argv[1]);
  while (!is_loading) sched_yield();
  use_openmp(2);
  void* plugin = NULL;
  pthread_join(loader, &plugin);
  EXPECT(plugin != NULL);
}
