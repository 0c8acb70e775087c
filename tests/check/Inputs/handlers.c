// A program with a handler of its own, and with unified shared memory.

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma omp requires unified_shared_memory

static char* page;

static void on_fault(int signal, siginfo_t* details, void* context) {
  if (details->si_addr != page) _exit(7);
  mprotect(page, 1, PROT_READ | PROT_WRITE);
}

int main(int count, char** words) {
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  char* lazy = page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int value = 1;
  int* volatile pointer = count > 1 ? NULL : &value;
  for (int round = 0; round < 2; ++round) {
#pragma omp target
    *pointer += 1;
    mprotect(page, 1, PROT_NONE);
    *(volatile char*)lazy = 1;
    mprotect(page, 1, PROT_NONE);
#pragma omp target
    *(volatile char*)lazy += 1;
  }
  printf("%d %d\n", value, *lazy);
  return 0;
}
