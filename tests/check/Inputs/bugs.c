// One bug for each case, in C that is also C++. expect_bugs.py explains the comments. The levels are `plain` for an
// unmodified binary, `exact` for a build with --check, and `emu`; `cpu` is the first two and `all` is all three. `c++`
// is for that language alone.

#include <assert.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <vector>

extern "C" {
#endif
void* llvm_omp_target_alloc_host(size_t size, int device);
void llvm_omp_target_free_host(void* pointer, int device);
#ifdef __cplusplus
}
#endif

// Volatile, so that the optimiser keeps the bugs.
static volatile int length = 250;
static volatile double sink;
static double table[100];
static double* volatile kept;

#pragma omp declare target
double scale = 1;

// On one line, as any of its instructions may be the one to find the stack full.
// clang-format off
static int dive(int n) { volatile char a[999]; a[0] = 1; return n == 1 << 30 ? 0 : dive(n + 1) + a[n % 2]; }  // recursion [cpu] stack-overflow: dive
// clang-format on
#pragma omp end declare target

struct Grid {
  int count;
  double* cells;
};

static double* ones(int count) {
  double* values = (double*)malloc(count * sizeof *values);
  for (int i = 0; i < count; ++i) values[i] = 1;
  return kept = values;
}

static double* on_device(int count) { return (double*)omp_target_alloc(count * sizeof(double), 0); }

static void unmapped(int n) {
  double* flux = ones(n);
#pragma omp target
  flux[n / 2] = 2;  // unmapped [all] host-pointer-on-device: through 'flux'
}

static void member(int n) {
  struct Grid grid = {n, ones(n)};
#pragma omp target map(to : grid)
  grid.cells[3] = 2;  // member [all] host-pointer-on-device: through the pointer in 'grid.cells'
}

static void on_host(int n) {
  volatile double* flux = on_device(n);
  flux[1] = 2;  // on_host [cpu] device-pointer-on-host: was allocated by omp_target_alloc
  omp_target_free((void*)flux, 0);
}

static void just_past(int n) {
  double *flux = ones(n), sum = 0;
#pragma omp target map(to : flux[0 : n]) map(sum)
  sum = flux[n];  // just_past [all] out-of-bounds: just past the end of 'flux[0:n]'
  sink = sum;
}

static void far_past(int n) {
  double* flux = ones(n);
#pragma omp target teams distribute parallel for map(flux[0 : n])
  for (int i = 0; i < 64; ++i) flux[n + 5000 + i % 2] = 2;  // far_past [all] out-of-bounds: past the end of 'flux[0:n]'
}

static void far_before(int n) {
  double* flux = ones(n);
#pragma omp target map(flux[0 : n])
  flux[-4L * n] = 2;  // far_before [all] out-of-bounds: 8,000 bytes before the start of 'flux[0:n]'
}

static void just_before(int n) {
  double* flux = ones(n);
#pragma omp target map(flux[10 : 20])  // just_before [plain] out-of-bounds: 8 bytes before the start of 'flux[10:20]'
  flux[n - 241] = 2;                   // just_before [exact,emu] out-of-bounds: 8 bytes before the start of 'flux
}

static void one_byte(int n) {
  char text[64] = "", last = 0;
#pragma omp target map(to : text[0 : 13]) map(last)
  last = text[n - 237];  // one_byte [exact,emu] out-of-bounds: read 1 byte just past the end of 'text[0:13]'
  sink = last;
}

static void freed(int n) {
  double* flux = on_device(n);
  omp_target_free(flux, 0);
  double* other = on_device(n);
#pragma omp target is_device_ptr(flux)
  flux[2] = 2;  // freed [all] use-after-free: it was freed by omp_target_free
  omp_target_free(other, 0);
}

static void no_longer_mapped(int n) {
  double *flux = ones(n), *copy = NULL;
#pragma omp target data map(flux[0 : n]) use_device_ptr(flux)
  copy = flux;
#pragma omp target is_device_ptr(copy)
  copy[2] = 2;  // no_longer_mapped [all] use-after-free: 'flux[0:n]', which is no longer mapped
}

static void null(int n) {
  double* flux = n < 0 ? table : NULL;
#pragma omp target
  flux[1] = 2;  // null [all] invalid-address: the pointer is null
}

static void freed_twice(int n) {
  double* flux = on_device(n);
  omp_target_free(flux, 0);
  omp_target_free(flux, 0);  // freed_twice [all] double-free: it was freed by omp_target_free
  sink = 0;
}

static void freed_in_race(int n) {
  double* flux = on_device(n);
#pragma omp parallel num_threads(4)
  {
    omp_target_free(flux, 0);  // freed_in_race [all] double-free: it was freed by omp_target_free
    sink = 0;
  }
}

static void host_freed(int n) {
  omp_target_free(ones(n), 0);  // host_freed [all] invalid-free: in the host's heap
  sink = 0;
}

static void wrong_kind(int n) {
  void* pinned = llvm_omp_target_alloc_host(n, 0);
  omp_target_free(pinned, 0);  // wrong_kind [all] invalid-free: host memory and not device memory
  llvm_omp_target_free_host(pinned, 0);
}

static void wrong_device(int n) {
  double* flux = on_device(n);
  omp_target_free(flux, omp_get_initial_device());  // wrong_device [all] invalid-free: on device 0 and not on the host
  omp_target_free(flux, 0);
}

static void long_for_heap(int n) {
  double* flux = ones(n);
#pragma omp target map(flux[0 : 8 * n])  // long_for_heap [all] bad-transfer: 'flux[0:8 * n]' ends 13,992 bytes after
  flux[0] = 2;
}

static void long_for_static(int n) {
#pragma omp target map(table[0 : n])  // long_for_static [all] bad-transfer: 'table[0:n]' ends 1,200 bytes after
  table[0] = 2;
}

static void long_for_local(int n) {
  double local[249] = {0};
#pragma omp target map(local[0 : n])  // long_for_local [all] bad-transfer: 'local[0:n]' ends 8 bytes after
  local[0] = 2;
}

static void long_update(int n) {
  double* flux = ones(n);
#pragma omp target data map(flux[0 : 10])
  {
#pragma omp target update to(flux[0 : n])  // long_update [all] bad-transfer: ends 1,920 bytes after the section
  }
}

static void long_copy(int n) {
  double* flux = on_device(n - 1);
  const int host = omp_get_initial_device();
  omp_target_memcpy(flux, ones(n), n * 8UL, 0, 0, 0, host);  // long_copy [all] bad-transfer: 8 bytes past the end
  omp_target_free(flux, 0);
}

static void wild_section(int n) {
  double* flux = (double*)(size_t)(n * 16);
#pragma omp target map(to : flux[0 : n])  // wild_section [all] bad-transfer: a copy of 'flux[0:n]' read from
  flux[0] = 2;
}

static void trap(int n) {
#pragma omp target
  if (n > 0) __builtin_trap();  // trap [all] trap: trap
}

#ifdef FOR_GPU
static void assertion(int stack_size) {
#pragma omp target
  assert(0 > stack_size);  // assertion [emu] trap: 0 > stack_size
}
#else
static void assertion(int n) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; ++i) assert(i != n - 1);  // assertion [cpu] trap: failed an assertion
}

static void killed(int n) {
#pragma omp target
  if (n > 0) raise(SIGKILL);  // killed [cpu] device-lost: has gone
}
#endif

static void recursion(int n) {
#pragma omp target parallel num_threads(2) map(n)
  if (omp_get_thread_num() == omp_get_num_threads() - 1) n = dive(n);
}

static void leaked(int n) {
  double* flux = ones(n);
#pragma omp target enter data map(to : flux[0 : n])  // leaked [all] leak: 'flux[0:n]' is still mapped
}

static void missing_to(int n) {
  double* flux = ones(n);
#pragma omp target teams distribute parallel for map(from : flux[0 : n])
  for (int i = 0; i < n; ++i) flux[i] *= 2;  // missing_to [exact,emu] uninitialized-read: use map(to: flux[0:n])
}

static void half_written(int n) {
  double* flux = ones(n);
#pragma omp target map(from : flux[0 : n])
  flux[0] = 2;
  sink = flux[1];  // half_written [exact] uninitialized-read: 'flux[1]', which was copied from the device
}

static void missing_update_to(int n) {
  double *flux = ones(n), sum = 0;
#pragma omp target data map(to : flux[0 : n])
  {
    flux[7] = 3;
#pragma omp target map(sum)
    sum = 2 * flux[7];  // missing_update_to [exact] stale-device-read: add 'target update to(flux[0:n])'
  }
  sink = sum;
}

static void stale_variable(int n) {
  double sum = 0;
  scale = n;
#pragma omp target map(sum)
  sum = 2 * scale;  // stale_variable [exact] stale-device-read: 'scale'
  sink = sum;
}

static void missing_from(int n) {
  double* flux = ones(n);
#pragma omp target teams distribute parallel for map(to : flux[0 : n])
  for (int i = 0; i < n; ++i) flux[i] = i;
  sink = flux[9];  // missing_from [exact] stale-host-read: use map(tofrom: flux[0:n])
}

static void missing_update_from(int n) {
  double* flux = ones(n);
#pragma omp target data map(flux[0 : n])
  {
#pragma omp target
    flux[9] = 2;
    sink = flux[9];  // missing_update_from [exact] stale-host-read: the kernel wrote the newer value at
  }
}

static void matrix(int n) {
  double cells[4][5] = {{0}};
#pragma omp target map(to : cells)
  cells[2][3] = n;
  sink = cells[2][3];  // matrix [exact] stale-host-read: at 'cells[2][3]'
}

// Large blocks use their pages again at another address, and long loops are checked once, before they start.

static void large_no_longer_mapped(int n) {
  double *flux = ones(400 * n), *first = NULL;
  for (int step = 0; step < 2; ++step) {
#pragma omp target data map(flux[0 : 400 * n])
    {
      if (step == 0) first = (double*)omp_get_mapped_ptr(flux, 0);
#pragma omp target is_device_ptr(first)
      first[2] += 2;  // large_no_longer_mapped [all] use-after-free: 'flux[0:400 * n]', which is no longer mapped
    }
  }
  if (flux[2] != 3) omp_target_free(flux, 0);  // The stray write reached the new block.
}

static void large_before(int n) {
  double* flux = ones(400 * n);
#pragma omp target map(flux[0 : 400 * n])
  flux[0] = 2;
#pragma omp target map(flux[2 : 400 * n - 2])
  flux[n - 249] = 2;  // large_before [exact,emu] out-of-bounds: 8 bytes before the start of 'flux[2:400 * n - 2]'
}

static void large_missing_from(int n) {
  double* flux = ones(400 * n);
#pragma omp target map(to : flux[0 : 400 * n])
  for (int i = 0; i < n; ++i) flux[300 * n + i] = 2;
  double sum = 0;
  for (int i = 0; i < 400 * n; ++i) sum += flux[i];  // large_missing_from [exact] stale-host-read: 'flux[75000]'
  sink = sum;
}

static void loop_past(int n) {
  double* flux = ones(n);
#pragma omp target map(flux[0 : n - 1])
  for (int i = n - 1; i >= 0; --i) flux[i] = i;  // loop_past [exact,emu] out-of-bounds: the end of 'flux[0:n - 1]'
}

static void loop_with_gaps(int n) {
  double* flux = ones(2 * n);
#pragma omp target map(from : flux[0 : 2 * n])
  for (long i = 0; i < n; ++i) flux[2 * i] = 2;
  sink = flux[101];  // loop_with_gaps [exact] uninitialized-read: 'flux[101]', which was copied from the device
}

static void loop_with_condition(int n) {
  double* flux = ones(n);
#pragma omp target map(from : flux[0 : n])
  for (int i = 0; i < n; ++i) {
    if (i != n / 2) flux[i] = 2;
  }
  sink = flux[n / 2];  // loop_with_condition [exact] uninitialized-read: 'flux[125]'
}

static void loop_unrolled(int n) {
  double* flux = ones(40 * n);
#pragma omp target map(from : flux[0 : 40 * n])
  for (int i = 0; i < 9996; ++i) flux[i] = 2;
  sink = flux[9995];
  sink = flux[9996];  // loop_unrolled [exact] uninitialized-read: 'flux[9996]'
}

static void loop_gathers(int n) {
  double* flux = ones(n);
#pragma omp target map(from : flux[0 : n])
  for (int i = 0; i < n; ++i) flux[i] = 2 * flux[(i * i + 7) % n];  // loop_gathers [exact,emu] uninitialized-read: flux
}

static void loop_on_host(int n) {
  double *flux = ones(n), sum = 0;
#pragma omp target data map(to : flux[0 : n])
  {
    for (int i = 0; i < n; ++i) flux[i] = i < n - 1 ? 1 : 2;
#pragma omp target map(sum)
    for (int i = 0; i < n; ++i) sum += flux[i];  // loop_on_host [exact] stale-device-read: 'flux[249]'
  }
  sink = sum;
}

static __attribute__((noinline)) double total(const double* values, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += values[i];
  return sum;
}

/// For exact_c.test: one instruction goes wrong on two variables.
static void two_stale(int n) {
  double *scratch = ones(n), *flux = ones(n);
#pragma omp target map(to : scratch[0 : n], flux[0 : n])
  scratch[1] = flux[1] = 2;
  sink = total(scratch, n) + total(flux, n);
}

#ifdef __cplusplus
static void container(int n) {
  std::vector<double> flux(n);
#pragma omp target
  flux[3] = 2;  // container [c++] host-pointer-on-device: mapping a container does not map its elements
}

static void lambda(int n) {
  double* flux = ones(n);
  const auto set = [=] { flux[3] = 2; };  // lambda [c++] host-pointer-on-device: through the pointer in 'set'
#pragma omp target firstprivate(set)
  set();
}
#endif

// Through a pointer, as one function with all the cases inlined is slow to compile.
static void (*volatile chosen)(int);
#define CASE(name) \
  if (strcmp(words[i], #name) == 0) (chosen = (name), chosen(length));

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) {
    // clang-format off
    CASE(unmapped) CASE(member) CASE(on_host) CASE(just_past) CASE(far_past) CASE(far_before) CASE(just_before)
    CASE(one_byte) CASE(freed) CASE(no_longer_mapped) CASE(null) CASE(freed_twice) CASE(freed_in_race) CASE(host_freed)
    CASE(wrong_kind) CASE(wrong_device) CASE(long_for_heap) CASE(long_for_static) CASE(long_for_local) CASE(long_update)
    CASE(long_copy) CASE(wild_section) CASE(trap) CASE(recursion) CASE(leaked) CASE(missing_to) CASE(half_written)
    CASE(missing_update_to) CASE(stale_variable) CASE(missing_from) CASE(missing_update_from)
    CASE(large_no_longer_mapped) CASE(large_before) CASE(large_missing_from) CASE(loop_past) CASE(loop_with_gaps)
    CASE(loop_with_condition) CASE(loop_gathers) CASE(loop_on_host) CASE(two_stale) CASE(matrix)
    CASE(loop_unrolled) CASE(assertion)
#ifdef __cplusplus
    CASE(container) CASE(lambda)
#endif
#ifndef FOR_GPU
    CASE(killed)
#endif
    // clang-format on
  }
  puts("went on");
  return 0;
}
