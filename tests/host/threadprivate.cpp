// Threadprivate variables, in thread-local storage and in the runtime's.
// RUN: %check-everywhere
// RUN: %clangxx -fnoopenmp-use-tls %s -o %t && env OMP_NUM_THREADS=4 %run %t

#include <omp.h>

#include <cstdint>

#include "check.h"

struct Counted {
  Counted() noexcept : self(this) {}
  ~Counted() { self = nullptr; }
  Counted* self;
};

alignas(256) int number = 42;
#pragma omp threadprivate(number)
extern Counted object;
#pragma omp threadprivate(object)
Counted object;

int main() {
  number = 1;
#pragma omp parallel
  {
    EXPECT_EQ(number, omp_get_thread_num() == 0 ? 1 : 42);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&number) % 256, 0);
    EXPECT(object.self == &object);
    number = 100 + omp_get_thread_num();
  }
#pragma omp parallel
  EXPECT_EQ(number, 100 + omp_get_thread_num());
#pragma omp parallel copyin(number)
  EXPECT_EQ(number, 100);
}
