// libomp also exports the predefined handles as variables, for programs that declare them without omp.h.

#include <cstdint>

#include "base/compiler.hpp"

#define HANDLE(name, value) HEDDLE_EXPORT const std::uintptr_t name = value

HANDLE(omp_null_allocator, 0);
HANDLE(omp_default_mem_alloc, 1);
HANDLE(omp_large_cap_mem_alloc, 2);
HANDLE(omp_const_mem_alloc, 3);
HANDLE(omp_high_bw_mem_alloc, 4);
HANDLE(omp_low_lat_mem_alloc, 5);
HANDLE(omp_cgroup_mem_alloc, 6);
HANDLE(omp_pteam_mem_alloc, 7);
HANDLE(omp_thread_mem_alloc, 8);

HANDLE(omp_null_mem_space, 0);
HANDLE(omp_large_cap_mem_space, 1);
HANDLE(omp_const_mem_space, 2);
HANDLE(omp_high_bw_mem_space, 3);
HANDLE(omp_low_lat_mem_space, 4);
HANDLE(omp_cgroup_mem_space, 5);
HANDLE(omp_default_mem_space, 99);
