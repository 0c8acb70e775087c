// usage: heat [STEPS [STEP_TO_SPOIL]]. One launch for each step, then one that sums.
#include <stdio.h>
#include <stdlib.h>

#ifndef SOURCE
#define SOURCE 1.0
#endif

enum { kCells = 1000 };

struct Probe {
  char sensor;
  double reading[2];
};

static void advance(double* heat, struct Probe* probes, int step) {
#pragma omp target teams distribute parallel for map(heat[0 : kCells], probes[0 : 4])
  for (int cell = 10 * step; cell < 10 * step + 10; ++cell) {
    heat[cell] += SOURCE / 3;
    if (cell % 10 == 0) probes[2].reading[1] = step + 1;
  }
}

static double total(const double* heat) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : heat[0 : kCells])
  for (int cell = 0; cell < kCells; ++cell) sum += heat[cell] / (cell + 1);
  return sum;
}

int main(int count, char** words) {
  const long steps = count > 1 ? strtol(words[1], NULL, 10) : 5;
  const long spoiled = count > 2 ? strtol(words[2], NULL, 10) : -1;
  static struct Probe probes[4];
  double heat[kCells];
  for (int cell = 0; cell < kCells; ++cell) heat[cell] = cell;
#pragma omp target data map(heat, probes)
  {
    for (int step = 0; step < steps; ++step) {
      if (step == spoiled) {
        heat[999] = -1;
#pragma omp target update to(heat[999 : 1])
      }
      advance(heat, probes, step);
    }
    printf("total %.6f\n", total(heat));
  }
}
