// The Fortran forms of the routines that take numbers. Fortran passes them by reference, and gfortran has a second
// form, NAME_8_, for 8-byte integers and logicals. A routine that takes nothing, or only addresses, needs no code here:
// symbols.txt exports the C function under the Fortran name. Flang binds most routines to their C names.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/compiler.hpp"

using std::size_t;
using Handle = std::uintptr_t;
using Wide = std::int64_t;

namespace {

/// Keeps the sign, and keeps a logical true.
int narrow(Wide value) { return static_cast<int>(std::clamp<Wide>(value, INT32_MIN, INT32_MAX)); }

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define FORTRAN_1(Result, name, A) \
  extern "C" Result name(A);       \
  HEDDLE_EXPORT Result name##_(A const* a) { return name(*a); }

#define FORTRAN_2(Result, name, A, B) \
  extern "C" Result name(A, B);       \
  HEDDLE_EXPORT Result name##_(A const* a, B const* b) { return name(*a, *b); }

/// A number, and then an address that passes as it is.
#define FORTRAN_1_AND(Result, name, A, Address) \
  extern "C" Result name(A, Address);           \
  HEDDLE_EXPORT Result name##_(A const* a, Address address) { return name(*a, address); }

#define BOTH_WIDTHS(Result, name) \
  FORTRAN_1(Result, name, int)    \
  HEDDLE_EXPORT Result name##_8_(const Wide* a) { return name(narrow(*a)); }

#define DEVICE_LIST(name)                                                                   \
  extern "C" Handle name(int, const int*, Handle);                                          \
  HEDDLE_EXPORT Handle name##_(const int* count, const int* devices, const Handle* space) { \
    return name(*count, devices, *space);                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

BOTH_WIDTHS(void, omp_display_env)
BOTH_WIDTHS(int, omp_get_ancestor_thread_num)
BOTH_WIDTHS(int, omp_get_place_num_procs)
BOTH_WIDTHS(int, omp_get_team_size)
BOTH_WIDTHS(void, omp_set_default_device)
BOTH_WIDTHS(void, omp_set_dynamic)
BOTH_WIDTHS(void, omp_set_max_active_levels)
BOTH_WIDTHS(void, omp_set_nested)
BOTH_WIDTHS(void, omp_set_num_teams)
BOTH_WIDTHS(void, omp_set_num_threads)
BOTH_WIDTHS(void, omp_set_teams_thread_limit)

FORTRAN_1(void, omp_destroy_allocator, Handle)
FORTRAN_1(void, omp_set_default_allocator, Handle)
FORTRAN_1(Handle, omp_get_devices_all_memspace, Handle)
FORTRAN_1(int, omp_get_memspace_num_resources, Handle)
FORTRAN_1(int, omp_pause_resource_all, int)
FORTRAN_2(int, omp_pause_resource, int, int)
FORTRAN_2(void, omp_set_schedule, int, int)
FORTRAN_2(Handle, omp_get_device_memspace, int, Handle)
FORTRAN_2(Handle, omp_get_device_and_host_memspace, int, Handle)
FORTRAN_1_AND(void, omp_get_place_proc_ids, int, int*)
DEVICE_LIST(omp_get_devices_memspace)
DEVICE_LIST(omp_get_devices_and_host_memspace)

FORTRAN_1(int, kmp_get_cancellation_status, int)
FORTRAN_1(void, kmp_set_blocktime, int)
FORTRAN_1(void, kmp_set_disp_num_buffers, int)
FORTRAN_1(void, kmp_set_library, int)
FORTRAN_1(void, kmp_set_stacksize, int)
FORTRAN_1(void, kmp_set_stacksize_s, size_t)
FORTRAN_1(void*, kmp_malloc, size_t)
FORTRAN_2(void*, kmp_aligned_malloc, size_t, size_t)
FORTRAN_2(void*, kmp_calloc, size_t, size_t)
FORTRAN_2(void*, kmp_realloc, void*, size_t)
FORTRAN_1_AND(int, kmp_get_affinity_mask_proc, int, void*)
FORTRAN_1_AND(int, kmp_set_affinity_mask_proc, int, void*)
FORTRAN_1_AND(int, kmp_unset_affinity_mask_proc, int, void*)

extern "C" {
void omp_free(void*, Handle);
int omp_get_partition_num_places();
void omp_get_partition_place_nums(int*);
void omp_get_schedule(int*, int*);
Handle omp_get_submemspace(Handle, int, const int*);
Handle omp_init_allocator(Handle, int, const void*);
}

HEDDLE_EXPORT void kmp_free_(void* const* memory) { omp_free(*memory, 0); }

HEDDLE_EXPORT Handle omp_get_submemspace_(const Handle* space, const int* count, const int* resources) {
  return omp_get_submemspace(*space, *count, resources);
}

HEDDLE_EXPORT Handle omp_init_allocator_(const Handle* space, const int* count, const void* traits) {
  return omp_init_allocator(*space, *count, traits);
}

HEDDLE_EXPORT Handle omp_init_allocator_8_(const Handle* space, const Wide* count, const void* traits) {
  return omp_init_allocator(*space, narrow(*count), traits);
}

HEDDLE_EXPORT void omp_set_schedule_8_(const int* kind, const Wide* chunk) { omp_set_schedule(*kind, narrow(*chunk)); }

// gfortran's module has no name for the monotonic modifier, so its programs compare the kind whole.
HEDDLE_EXPORT void heddle_gfortran_get_schedule(int* kind, int* chunk) {
  omp_get_schedule(kind, chunk);
  *kind &= INT32_MAX;
}

HEDDLE_EXPORT void omp_get_schedule_8_(int* kind, Wide* chunk) {
  int narrow_chunk = 0;
  heddle_gfortran_get_schedule(kind, &narrow_chunk);
  *chunk = narrow_chunk;
}

HEDDLE_EXPORT void omp_get_place_proc_ids_8_(const Wide* place, Wide* ids) {
  std::vector<int> narrow_ids(omp_get_place_num_procs(narrow(*place)));
  omp_get_place_proc_ids(narrow(*place), narrow_ids.data());
  std::ranges::copy(narrow_ids, ids);
}

HEDDLE_EXPORT void omp_get_partition_place_nums_8_(Wide* places) {
  std::vector<int> narrow_places(omp_get_partition_num_places());
  omp_get_partition_place_nums(narrow_places.data());
  std::ranges::copy(narrow_places, places);
}
