// The handler for kernels' faults passes on a signal that reaches a worker before its first region.
// RUN: %offload-cc -D_GNU_SOURCE %s -o %t
// RUN: bash %S/../command/Inputs/expect-status 134 %direct %t

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's header uses reserved names.
int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
  ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attributes, body, argument);
  usleep(200000);  // For the worker to settle.
  pthread_kill(*thread, SIGABRT);
  for (;;) pause();
}

int main(void) {
  int value = 0;
#pragma omp target map(tofrom : value)
  ++value;
#pragma omp parallel num_threads(2)
  omp_set_dynamic(value);
}
