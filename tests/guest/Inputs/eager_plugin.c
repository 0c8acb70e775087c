#include <unistd.h>

#include "guest.h"

extern _Atomic int is_loading;

// The loader holds its lock meanwhile.
__attribute__((constructor)) static void start(void) {
  is_loading = 1;
  usleep(100000);
  use_openmp(1);
}
