// A program with four reasons not to scale, for `heddle profile` to find: a serial start, a triangular loop on a static
// schedule, tasks that wait for each other, and an array that crosses to the device again and again.
//
//   heddle cc --offload=cpu -O2 -g slow.c -o slow
//   heddle profile -o trace.json -- ./slow
#include <stdio.h>

enum { kRows = 2000, kSize = 1 << 19, kTiles = 3 };

static double weights[kSize], field[kSize], rows[kRows], tiles[kTiles + 1][kTiles + 1];

static double relax(double value, int steps) {
  for (int step = 0; step < steps; ++step) value = 0.5 * value + 1 / (1 + value);
  return value;
}

static void triangle(void) {
#pragma omp parallel for
  for (int row = 0; row < kRows; ++row) rows[row] = relax(weights[row], row / 2);
}

static void wavefront(void) {
#pragma omp parallel
#pragma omp single
  for (int i = 1; i <= kTiles; ++i) {
    for (int j = 1; j <= kTiles; ++j) {
#pragma omp task depend(in : tiles[i - 1][j], tiles[i][j - 1]) depend(out : tiles[i][j])
      tiles[i][j] = relax(tiles[i - 1][j] + tiles[i][j - 1], 200000);
    }
  }
}

static void smooth(void) {
#pragma omp target teams distribute parallel for map(to : weights) map(tofrom : field)
  for (int cell = 0; cell < kSize; ++cell) field[cell] += relax(weights[cell], 3);
}

int main(void) {
  for (int cell = 0; cell < kSize; ++cell) weights[cell] = relax(cell, 2);
  triangle();
  wavefront();
  for (int step = 0; step < 3; ++step) smooth();
  printf("%g\n", rows[kRows - 1] + tiles[kTiles][kTiles] + field[0]);
}
