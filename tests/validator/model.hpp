// An OMPT tool that keeps its own account of a program's threads, regions, tasks and devices, and ends the program at
// the first event that OpenMP 5.2 or Heddle's own promises do not allow there.
#pragma once

#include <omp-tools.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <type_traits>
#include <unordered_map>
#include <vector>

namespace validator {

inline constexpr int kFaultStatus = 70;

struct Region {
  std::uint64_t id = 0;
  unsigned requested = 1;
  int flags = 0;
  bool is_cancelled = false;
  std::vector<bool> has_begun;            ///< For each thread of the team, or team of the league.
  std::map<std::uint64_t, int> arrivals;  ///< At each barrier that some thread has yet to leave.
  std::map<std::uint64_t, int> departures;
  std::map<std::uint64_t, int> open_tasks;  ///< By the number of barriers before their creation.
};

/// Something that has begun in a task. Its end must have the same callback, kind and key.
struct Scope {
  bool operator==(const Scope&) const = default;

  ompt_callbacks_t callback;
  int kind = 0;
  std::uint64_t key = 0;
};

struct Task {
  enum class State : std::uint8_t { kCreated, kRunning, kSuspended, kDetached };

  std::uint64_t id = 0;
  int flags = 0;
  State state = State::kCreated;
  std::shared_ptr<Region> region;
  std::uint64_t parent = 0;
  std::uint64_t barriers = 0;
  int open_children = 0;
  bool has_dependences = false;
  bool met_last_barrier = false;
  std::vector<std::uint64_t> predecessors;
  std::vector<Scope> scopes;
};

struct Thread {
  ompt_thread_t type;
  bool has_ended = false;
  bool speaks_for_others = false;
  Task* task = nullptr;
  std::vector<Task*> below_implicit;  ///< What was current when each open implicit task began.
  std::optional<Scope> requested_mutex;
};

struct Device {
  ompt_device_t* handle = nullptr;
  ompt_get_record_ompt_t record = nullptr;
  ompt_advance_buffer_cursor_t advance = nullptr;
  ompt_get_device_time_t time = nullptr;
  ompt_device_time_t start = 0;
  bool is_finalized = false;
  std::set<std::uint64_t> modules;
};

struct Inquiry {
  ompt_get_thread_data_t thread_data;
  ompt_get_task_info_t task_info;
  ompt_get_parallel_info_t parallel_info;
  ompt_get_state_t state;
  ompt_get_target_info_t target_info;
};

struct Model {
  std::recursive_mutex mutex;
  Inquiry inquiry{};
  ompt_set_callback_t set_callback = nullptr;
  const void* runtime_base = nullptr;
  bool is_finalized = false;
  bool is_forked_child = false;  ///< The specification says nothing of those.
  std::uint64_t last_id = 0;
  int open_workers = 0;
  std::unordered_map<std::uint64_t, Thread> threads;
  std::unordered_map<std::uint64_t, Task> tasks;  ///< Those that have not completed.
  std::unordered_map<std::uint64_t, std::shared_ptr<Region>> regions;
  std::unordered_map<ompt_wait_id_t, int> held_mutexes;
  std::unordered_map<const void*, bool> is_in_runtime;

  std::map<int, Device> devices;
  std::multiset<std::pair<int, void*>> blocks;
  std::int64_t lent_buffers = 0;
  std::int64_t awaited_records = 0;
};

extern Model* model;
/// Null before the thread's beginning.
extern thread_local Thread* thread;

/// The function that makes a check, which is named after the event.
using Where = const char*;

void require(bool condition, const char* rule, Where where = __builtin_FUNCTION());

/// The task that this thread is running, which `data` must name.
Task& current_task(const ompt_data_t* data, Where where = __builtin_FUNCTION());
Task& current_task(Where where = __builtin_FUNCTION());

/// Opens or closes a scope of the current task.
void pair(ompt_scope_endpoint_t endpoint, Scope scope, Where where = __builtin_FUNCTION());

enum class Address : std::uint8_t { kRequired, kOptional };
void check_address(const void* address, Address need, Where where = __builtin_FUNCTION());

template <typename Function>
void find_entry_point(ompt_function_lookup_t lookup, Function& function, const char* name) {
  function = reinterpret_cast<Function>(lookup(name));
  require(function != nullptr, "every entry point can be looked up", name);
}

void check_any_event(bool begins_thread);
void subscribe_to_host_events();
void subscribe_to_device_events();
void check_host_at_end();
void check_devices_at_end();

template <auto kHandler>
struct Entry;

template <typename... Arguments, void (*kHandler)(Arguments...)>
struct Entry<kHandler> {
  static void call(Arguments... arguments) {
    if (model->is_forked_child) return;
    const std::lock_guard guard(model->mutex);
    check_any_event(std::is_same_v<decltype(kHandler), ompt_callback_thread_begin_t>);
    kHandler(arguments...);
  }
};

/// Registers `kHandler`, to run under the model's lock after the checks that all events share.
template <auto kHandler>
void subscribe(ompt_callbacks_t event) {
  const ompt_set_result_t result = model->set_callback(event, reinterpret_cast<ompt_callback_t>(Entry<kHandler>::call));
  require(result >= ompt_set_sometimes, "every callback can be registered");
}

}  // namespace validator
