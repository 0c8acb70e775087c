#ifndef FACTOR
#define FACTOR 1
#endif

static int calls;
#pragma omp declare target(calls)

// Gives the number of calls since the library was loaded, and leaves `data` mapped.
int count_call(int* data) {
  int seen = 0;
#pragma omp target enter data map(to : data[0 : 2])
#pragma omp target map(from : seen)
  seen = ++calls * FACTOR + data[0];
  return seen;
}
