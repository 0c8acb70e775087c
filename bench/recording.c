// usage: recording MEBIBYTES LAUNCHES run|scattered
// Maps that much incompressible data. Each launch changes 1% of it: one run, or words spread over all of it.
// Prints the seconds that the first launch took, and the median of the others.
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t seed) {
  seed = (seed + 1) * 0x9e3779b97f4a7c15;
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  return (seed ^ seed >> 27) * 0x94d049bb133111eb;
}

static int ascending(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

int main(int count, char** words) {
  enum { kMostLaunches = 1000 };
  if (count != 4) return 2;
  const uint64_t size = strtoull(words[1], NULL, 10) << 17;
  const uint64_t launches = strtoull(words[2], NULL, 10);
  const int is_scattered = strcmp(words[3], "scattered") == 0;
  if (launches < 2 || launches > kMostLaunches) return 2;
  uint64_t* data = malloc(size * sizeof *data);
  for (uint64_t index = 0; index < size; ++index) data[index] = mix(index);

  double seconds[kMostLaunches];
#pragma omp target data map(to : data[0 : size])
  for (uint64_t launch = 0; launch < launches; ++launch) {
    const double start = omp_get_wtime();
#pragma omp target teams distribute parallel for
    for (uint64_t index = 0; index < size / 100; ++index) {
      const uint64_t value = mix(index + (launch + 1) * size);
      data[is_scattered ? 100 * index + mix(value) % 100 : launch % 100 * (size / 100) + index] = value;
    }
    seconds[launch] = omp_get_wtime() - start;
  }
  qsort(seconds + 1, launches - 1, sizeof *seconds, ascending);
  printf("%.6f %.6f\n", seconds[0], seconds[1 + (launches - 1) / 2]);
  free(data);
}
