// Draws the Mandelbrot set with a task for each piece of the picture, down to single pixels. Tasks this small cost more
// than their work on most runtimes, so the time shows the runtime's overhead.
//
//   cc -O2 -fopenmp mandelbrot.c -o mandelbrot
//   ./mandelbrot
//   heddle run -- ./mandelbrot
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { kWidth = 1560, kHeight = 960, kMaxSteps = 24, kPixelsPerColumn = 20, kPixelsPerLine = 40 };

static unsigned char picture[kHeight][kWidth];

static int steps_to_escape(int row, int column) {
  const double real = 3.0 * column / kWidth - 2.2;
  const double imaginary = 2.2 * row / kHeight - 1.1;
  double x = 0;
  double y = 0;
  int steps = 0;
  for (; steps < kMaxSteps && x * x + y * y <= 4; ++steps) {
    const double next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return steps;
}

// Fills the pixels from `begin` up to `end`, and gives their total number of steps.
static long draw(int begin, int end) {
  if (end - begin == 1) {
    const int steps = steps_to_escape(begin / kWidth, begin % kWidth);
    picture[begin / kWidth][begin % kWidth] = (unsigned char)steps;
    return steps;
  }
  const int middle = begin + (end - begin) / 2;
  long first = 0;
  long second = 0;
#pragma omp task shared(first)
  first = draw(begin, middle);
#pragma omp task shared(second)
  second = draw(middle, end);
#pragma omp taskwait
  return first + second;
}

static void print_picture(void) {
  for (int row = kPixelsPerLine / 2; row < kHeight; row += kPixelsPerLine) {
    for (int column = 0; column < kWidth; column += kPixelsPerColumn)
      putchar("  .:-=+*#"[picture[row][column] * 8 / kMaxSteps]);
    putchar('\n');
  }
}

static const char* runtime_name(void) {
  Dl_info library;
  return dladdr(dlsym(RTLD_DEFAULT, "omp_get_wtime"), &library) ? basename(library.dli_fname) : "a static runtime";
}

int main(int argc, char** argv) {
  const double start = omp_get_wtime();
  long steps = 0;
#pragma omp parallel
#pragma omp single
  steps = draw(0, kWidth * kHeight);
  const double seconds = omp_get_wtime() - start;

  if (argc < 2 || strcmp(argv[1], "--no-picture") != 0) print_picture();
  printf("%ld steps in %.0f ms, with %d threads on %s\n", steps, seconds * 1e3, omp_get_max_threads(), runtime_name());
  return 0;
}
