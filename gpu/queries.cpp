// What a thread can ask about its place, and the control variables.
#include "debug.hpp"

namespace heddle::gpu {
namespace {

constexpr uint32_t kMonotonic = 0x80000000;
constexpr uint32_t kStaticSchedule = 1;
constexpr uint32_t kLastSchedule = 4;

int as_int(uint32_t number) { return static_cast<int>(number); }
bool is_enclosing(int level) { return level >= 0 && level <= as_int(context().level); }
bool in_active_region() { return context().level > 0 && context().outer_team_size > 1; }

}  // namespace

HEDDLE_ENTRY int __kmpc_global_thread_num(Location*) { return as_int(hardware::thread()); }
HEDDLE_ENTRY int __kmpc_get_hardware_thread_id_in_block() { return as_int(hardware::thread()); }
HEDDLE_ENTRY int __kmpc_get_hardware_num_threads_in_block() { return as_int(hardware::threads()); }
HEDDLE_ENTRY int __kmpc_get_hardware_num_blocks() { return as_int(hardware::blocks()); }
HEDDLE_ENTRY int __kmpc_get_warp_size() { return kWarpSize; }

// Clang emits these beside the clauses' real effect: the launch's shape, or an argument of `__kmpc_parallel_60`.
HEDDLE_ENTRY void __kmpc_push_proc_bind(Location*, int32_t, int32_t) {}
HEDDLE_ENTRY void __kmpc_set_thread_limit(Location*, int32_t, int32_t) {}

HEDDLE_ENTRY int omp_get_thread_num() { return as_int(context().thread_number()); }
HEDDLE_ENTRY int omp_get_num_threads() { return as_int(context().team_size()); }
HEDDLE_ENTRY int omp_get_thread_limit() { return as_int(hardware::threads()); }
HEDDLE_ENTRY int omp_get_teams_thread_limit() { return as_int(hardware::threads()); }
HEDDLE_ENTRY int omp_get_num_procs() { return as_int(hardware::threads()); }
HEDDLE_ENTRY int omp_get_team_num() { return as_int(hardware::block()); }
HEDDLE_ENTRY int omp_get_num_teams() { return as_int(hardware::blocks()); }
HEDDLE_ENTRY int omp_get_max_teams() { return 0; }  // As when it is unset: the host picks the number for each launch.

HEDDLE_ENTRY int omp_get_level() { return as_int(context().level); }
HEDDLE_ENTRY int omp_get_active_level() { return in_active_region(); }
HEDDLE_ENTRY int omp_in_parallel() { return in_active_region(); }
HEDDLE_ENTRY int omp_in_final() { return as_int(context().in_final_task); }
HEDDLE_ENTRY int omp_in_explicit_task() { return as_int(context().in_explicit_task); }

HEDDLE_ENTRY int omp_get_ancestor_thread_num(int level) {
  if (!is_enclosing(level)) return -1;
  return level == 1 ? as_int(hardware::thread()) : 0;
}

HEDDLE_ENTRY int omp_get_team_size(int level) {
  if (!is_enclosing(level)) return -1;
  return level == 1 ? as_int(context().outer_team_size) : 1;
}

HEDDLE_ENTRY int omp_get_max_threads() {
  return as_int(controls().threads != 0 ? controls().threads : hardware::threads());
}

HEDDLE_ENTRY void omp_set_num_threads(int count) {
  HEDDLE_ASSERT(count > 0, "omp_set_num_threads got {d}, which is not positive", count);
  if (count > 0) edit_controls().threads = min<uint32_t>(count, kMaxTeamSize);
}

HEDDLE_ENTRY int omp_get_dynamic() { return controls().dynamic; }
HEDDLE_ENTRY void omp_set_dynamic(int dynamic) { edit_controls().dynamic = dynamic != 0; }

HEDDLE_ENTRY void omp_get_schedule(uint32_t* kind, int* chunk) {
  *kind = controls().schedule | (controls().monotonic ? kMonotonic : 0);
  *chunk = controls().chunk;
}

HEDDLE_ENTRY void omp_set_schedule(uint32_t kind, int chunk) {
  const uint32_t schedule = kind & ~kMonotonic;
  const bool known = schedule >= kStaticSchedule && schedule <= kLastSchedule;
  HEDDLE_ASSERT(known, "omp_set_schedule got the unknown kind {u}", schedule);
  if (!known) return;
  Controls& edited = edit_controls();
  edited.schedule = schedule;
  edited.monotonic = (kind & kMonotonic) != 0;
  edited.chunk = max(chunk, schedule == kStaticSchedule ? 0 : 1);
}

// One level can be active, and there are no places.
HEDDLE_ENTRY int omp_get_max_active_levels() { return 1; }
HEDDLE_ENTRY int omp_get_supported_active_levels() { return 1; }
HEDDLE_ENTRY void omp_set_max_active_levels(int) {}
HEDDLE_ENTRY int omp_get_nested() { return 0; }
HEDDLE_ENTRY void omp_set_nested(int) {}
HEDDLE_ENTRY int omp_get_max_task_priority() { return 0; }
HEDDLE_ENTRY int omp_get_proc_bind() { return 0; }
HEDDLE_ENTRY int omp_get_num_places() { return 0; }
HEDDLE_ENTRY int omp_get_place_num() { return -1; }
HEDDLE_ENTRY int omp_get_place_num_procs(int) { return 0; }
HEDDLE_ENTRY void omp_get_place_proc_ids(int, int*) {}
HEDDLE_ENTRY int omp_get_partition_num_places() { return 0; }
HEDDLE_ENTRY void omp_get_partition_place_nums(int*) {}

HEDDLE_ENTRY int omp_is_initial_device() { return 0; }
HEDDLE_ENTRY int omp_get_device_num() { return __heddle_environment.device_number; }
HEDDLE_ENTRY int omp_get_default_device() { return __heddle_environment.device_number; }
HEDDLE_ENTRY int omp_get_num_devices() { return __heddle_environment.device_count; }
HEDDLE_ENTRY int omp_get_initial_device() { return __heddle_environment.device_count; }

// The clock counts from 1970. Its lower 52 bits, 52 days' worth, keep the nanoseconds in a double.
HEDDLE_ENTRY double omp_get_wtime() { return static_cast<double>(hardware::nanoseconds() % (1ULL << 52)) * 1e-9; }
HEDDLE_ENTRY double omp_get_wtick() { return 1e-9; }

}  // namespace heddle::gpu
