// usage: churn LAUNCHES [fork|close|step]. Each launch rewrites part of 3 MiB with numbers that do not compress.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/// As a daemon does. Files of its own then get the same numbers, which it must find open and empty.
static void close_descriptors(int is_first) {
  for (int descriptor = 3; descriptor < 32; ++descriptor) {
    if (!is_first && lseek(descriptor, 0, SEEK_END) != 0) abort();
  }
  closefrom(3);
  for (int descriptor = 3; descriptor < 32; ++descriptor) open("own", O_RDWR | O_CREAT, 0600);
}

int main(int count, char** arguments) {
  const char* then = count > 2 ? arguments[2] : "";
#pragma omp target data map(words)
  for (long number = 0; number < strtol(arguments[1], NULL, 10); ++number) {
    launch(number);
    printf("finished %ld\n", number + 1);
    fflush(stdout);
    if (strcmp(then, "close") == 0) close_descriptors(number == 0);
    if (strcmp(then, "step") == 0) getchar();
    if (strcmp(then, "fork") == 0 && fork() == 0) {
      launch(number + 1000);
      launch(number + 2000);
      exit(0);
    }
    wait(NULL);
  }
}
