// OpenMP works before and after `main`, and any thread may end the process.
// RUN: %clangxx %s -o %t.clang && %gxx %s -o %t.gcc
// RUN: for way in return worker primary task thread; do \
// RUN:   %run %t.clang $way | FileCheck %s && %run %t.gcc $way | FileCheck %s || exit 1; \
// RUN: done
// CHECK: before main
// CHECK-NEXT: after main

#include <pthread.h>
#include <unistd.h>

#include <string_view>

#include "Inputs/guest.h"

namespace {

struct Static {
  Static() noexcept {
    use_openmp(3);
    puts("before main");
  }
  ~Static() {
    omp_set_max_active_levels(2);
    use_openmp(3);
    puts("after main");
  }
} object;

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string_view way = argv[1];
  if (way == "return") return 0;
  // With its last thread, the process ends, unless workers keep it alive.
  if (way == "thread") pthread_exit(nullptr);
#pragma omp parallel num_threads(3)
  {
    if (omp_get_thread_num() == (way == "primary" ? 0 : 2)) {
#pragma omp task if (way == "task")
      exit(0);
    }
#pragma omp barrier
  }
  return 1;
}
