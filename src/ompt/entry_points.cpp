// What a tool can ask. The inquiries take no lock and allocate nothing, so they are safe in a signal handler.

#include "ompt/entry_points.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <numeric>

#include "config/settings.hpp"
#include "events/events.hpp"
#include "ompt/callbacks.hpp"
#include "ompt/host_listener.hpp"
#include "ompt/records.hpp"
#include "ompt/target_events.hpp"

namespace heddle::ompt {
namespace {

/// The answers of the inquiries about ancestors.
enum Found : int { kNone = 0, kAvailable = 2 };

struct NamedState {
  int state;
  const char* name;
};

#define HEDDLE_STATE(state) \
  NamedState { state, #state }
constexpr NamedState kStates[] = {
    HEDDLE_STATE(ompt_state_undefined),
    HEDDLE_STATE(ompt_state_work_serial),
    HEDDLE_STATE(ompt_state_work_parallel),
    HEDDLE_STATE(ompt_state_work_reduction),
    HEDDLE_STATE(ompt_state_wait_barrier_implicit_parallel),
    HEDDLE_STATE(ompt_state_wait_barrier_implicit_workshare),
    HEDDLE_STATE(ompt_state_wait_barrier_explicit),
    HEDDLE_STATE(ompt_state_wait_barrier_implementation),
    HEDDLE_STATE(ompt_state_wait_barrier_teams),
    HEDDLE_STATE(ompt_state_wait_taskwait),
    HEDDLE_STATE(ompt_state_wait_taskgroup),
    HEDDLE_STATE(ompt_state_wait_lock),
    HEDDLE_STATE(ompt_state_wait_critical),
    HEDDLE_STATE(ompt_state_wait_atomic),
    HEDDLE_STATE(ompt_state_wait_ordered),
    HEDDLE_STATE(ompt_state_wait_target),
    HEDDLE_STATE(ompt_state_wait_target_map),
    HEDDLE_STATE(ompt_state_wait_target_update),
    HEDDLE_STATE(ompt_state_idle),
};

int enumerate_states(int current, int* next, const char** name) {
  const NamedState* found = std::ranges::find(kStates, current, &NamedState::state);
  if (std::end(kStates) - found <= 1) return 0;
  give(next, found[1].state);
  give(name, found[1].name);
  return 1;
}

int enumerate_mutex_impls(int current, int* next, const char** name) {
  if (current != ompt_mutex_impl_none) return 0;
  give(next, kMutexImplementation);
  give(name, "spin_then_sleep");
  return 1;
}

int get_state(ompt_wait_id_t* wait_id) {
  const TaskRecord* task = this_task();
  give(wait_id, task != nullptr ? task->wait_id : 0);
  if (task == nullptr) return this_thread() != nullptr ? ompt_state_idle : ompt_state_undefined;
  return task->state.value_or(task->standing.is_parallel ? ompt_state_work_parallel : ompt_state_work_serial);
}

ompt_data_t* get_thread_data() {
  ThreadRecord* thread = this_thread();
  return thread != nullptr ? &thread->data : nullptr;
}

int get_parallel_info(int level, ompt_data_t** data, int* team_size) {
  const TaskRecord* task = level >= 0 ? this_task() : nullptr;
  for (; task != nullptr && level > 0; --level) {
    const RegionRecord* region = task->standing.region;
    while (task != nullptr && task->standing.region == region) task = task->outer;
  }
  if (task == nullptr) return kNone;
  give(data, &task->standing.region->data);
  give(team_size, static_cast<int>(task->standing.team_size));
  return kAvailable;
}

int get_task_info(int level, int* flags, ompt_data_t** data, ompt_frame_t** frame, ompt_data_t** region,
                  int* thread_number) {
  TaskRecord* task = level >= 0 ? this_task() : nullptr;
  for (; task != nullptr && level > 0; --level) task = task->outer;
  if (task == nullptr) return kNone;
  give(flags, task->flags);
  give(data, &task->data);
  give(frame, &task->frame);
  give(region, &task->standing.region->data);
  give(thread_number, task->standing.is_parallel ? static_cast<int>(task->standing.thread_number) : 0);
  return kAvailable;
}

// The result says whether another block follows, and a task has only one.
int get_task_memory(void** address, std::size_t* size, int block) {
  const TaskRecord* task = block == 0 ? this_task() : nullptr;
  const bool has_memory = task != nullptr && task->memory_size != 0;
  give(address, has_memory ? task->memory : nullptr);
  give(size, has_memory ? task->memory_size : 0);
  return 0;
}

int get_num_procs() { return static_cast<int>(config::settings().processors); }
int get_num_places() { return static_cast<int>(config::settings().places.size()); }

int get_place_proc_ids(int place, int room, int* ids) {
  if (place < 0 || place >= get_num_places()) return 0;
  int count = 0;
  for (int processor = 0; processor < os::CpuSet::kCapacity; ++processor) {
    if (config::settings().places[place].contains(processor) && ++count <= room) ids[count - 1] = processor;
  }
  return count;
}

config::Placement own_placement() {
  return this_task() != nullptr ? core::Thread::current().placement() : config::Placement{};
}

int get_place_num() { return own_placement().place; }

int get_partition_place_nums(int room, int* places) {
  const config::Placement placement = own_placement();
  std::iota(places, places + std::clamp<int>(room, 0, placement.partition_count), int{placement.partition_first});
  return placement.partition_count;
}

int get_proc_id() { return this_thread() != nullptr ? sched_getcpu() : -1; }

}  // namespace

// Each thread counts in a range of its own, and those that the tool does not know share the first.
std::uint64_t get_unique_id() {
  constexpr int kBitsInRange = 44;
  static constinit std::atomic<std::uint64_t> ids_of_strangers{0};
  ThreadRecord* thread = this_thread();
  if (thread == nullptr) return ids_of_strangers.fetch_add(1, std::memory_order_relaxed) + 1;
  const auto range = static_cast<std::uint64_t>(core::Thread::current().id) + 1;
  return (range << kBitsInRange) + thread->ids_given.fetch_add(1, std::memory_order_relaxed) + 1;
}

ompt_interface_fn_t find_entry_point(const char* name) {
  HEDDLE_ENTRY_POINT(ompt_enumerate_mutex_impls, enumerate_mutex_impls);
  HEDDLE_ENTRY_POINT(ompt_enumerate_states, enumerate_states);
  HEDDLE_ENTRY_POINT(ompt_finalize_tool, events::stop_tool);
  HEDDLE_ENTRY_POINT(ompt_get_callback, get_callback);
  HEDDLE_ENTRY_POINT(ompt_get_num_devices, get_num_devices);
  HEDDLE_ENTRY_POINT(ompt_get_num_places, get_num_places);
  HEDDLE_ENTRY_POINT(ompt_get_num_procs, get_num_procs);
  HEDDLE_ENTRY_POINT(ompt_get_parallel_info, get_parallel_info);
  HEDDLE_ENTRY_POINT(ompt_get_partition_place_nums, get_partition_place_nums);
  HEDDLE_ENTRY_POINT(ompt_get_place_num, get_place_num);
  HEDDLE_ENTRY_POINT(ompt_get_place_proc_ids, get_place_proc_ids);
  HEDDLE_ENTRY_POINT(ompt_get_proc_id, get_proc_id);
  HEDDLE_ENTRY_POINT(ompt_get_state, get_state);
  HEDDLE_ENTRY_POINT(ompt_get_target_info, get_target_info);
  HEDDLE_ENTRY_POINT(ompt_get_task_info, get_task_info);
  HEDDLE_ENTRY_POINT(ompt_get_task_memory, get_task_memory);
  HEDDLE_ENTRY_POINT(ompt_get_thread_data, get_thread_data);
  HEDDLE_ENTRY_POINT(ompt_get_unique_id, get_unique_id);
  HEDDLE_ENTRY_POINT(ompt_set_callback, set_callback);
  if (std::string_view(name) == "heddle_get_device_duration")
    return reinterpret_cast<ompt_interface_fn_t>(get_device_duration);
  return nullptr;
}

}  // namespace heddle::ompt
