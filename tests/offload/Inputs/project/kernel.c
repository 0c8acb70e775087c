#include <omp.h>

int ran_on_device(void) {
  int on_host = 1;
#pragma omp target map(on_host)
  on_host = omp_is_initial_device();
  return !on_host;
}
