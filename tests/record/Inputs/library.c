// A second image, with a global of its own.
#pragma omp declare target
int library_calls[2] = {100, 200};
#pragma omp end declare target

int call_library(void) {
  int result = 0;
#pragma omp target map(from : result)
  result = ++library_calls[1];
  return result;
}
