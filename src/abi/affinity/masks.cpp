// libomp's interface to affinity masks. A `kmp_affinity_mask_t` is a pointer to a `CpuSet`.

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/compiler.hpp"
#include "config/settings.hpp"
#include "os/affinity.hpp"

using namespace heddle;
using os::CpuSet;

HEDDLE_EXPORT int kmp_get_affinity_max_proc() {
  // Processors may be numbered with gaps.
  return std::max(static_cast<int>(sysconf(_SC_NPROCESSORS_CONF)),
                  config::settings().machine.mask.members().back() + 1);
}

namespace {

/// 0 if the program may use the processor, -2 if it may not, and -1 if there is none of that number.
int check_processor(int processor) {
  if (CpuSet::can_hold(processor) && config::settings().machine.mask.contains(processor)) return 0;
  return processor >= 0 && processor < kmp_get_affinity_max_proc() ? -2 : -1;
}

}  // namespace

HEDDLE_EXPORT void kmp_create_affinity_mask(CpuSet** mask) { *mask = new CpuSet; }
HEDDLE_EXPORT void kmp_destroy_affinity_mask(CpuSet** mask) { delete std::exchange(*mask, nullptr); }

HEDDLE_EXPORT int kmp_set_affinity_mask_proc(int processor, CpuSet** mask) {
  const int status = check_processor(processor);
  if (status == 0) (*mask)->add(processor);
  return status;
}

HEDDLE_EXPORT int kmp_unset_affinity_mask_proc(int processor, CpuSet** mask) {
  const int status = check_processor(processor);
  if (status == 0) (*mask)->remove(processor);
  return status;
}

HEDDLE_EXPORT int kmp_get_affinity_mask_proc(int processor, CpuSet** mask) {
  if (check_processor(processor) == -1) return -1;
  return (*mask)->contains(processor) ? 1 : 0;
}

HEDDLE_EXPORT int kmp_get_affinity(CpuSet** mask) {
  **mask = CpuSet::of_this_thread();
  return 0;
}

HEDDLE_EXPORT int kmp_set_affinity(CpuSet** mask) {
  config::settings();  // The default team size is to come from the mask before this change.
  return (*mask)->apply_to_this_thread();
}

HEDDLE_EXPORT int kmp_set_thread_affinity_mask_initial() {
  return config::settings().machine.mask.apply_to_this_thread();
}
