// usage: churn LAUNCHES [fork]. Each launch rewrites part of 3 MiB with numbers that do not compress.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif

enum { kWords = 3 << 17, kChanged = kWords / 8 };
static unsigned long words[kWords];

static void launch(long number) {
#pragma omp target
  for (long index = 0; index < kChanged; ++index) {
    const unsigned long mixed = (index + number * kChanged + 1) * 0x9e3779b97f4a7c15;
    words[(number * 7919 + index) % kWords] ^= (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9;
  }
}

int main(int count, char** arguments) {
#pragma omp target data map(words)
  for (long number = 0; number < strtol(arguments[1], NULL, 10); ++number) {
    launch(number);
    printf("finished %ld\n", number + 1);
    fflush(stdout);
    if (count > 2 && fork() == 0) {
      launch(number + 1000);
      exit(0);
    }
    wait(NULL);
  }
}
