// The tool's life, from its discovery to its finalizer.

#include "ompt/tool.hpp"

#include <atomic>
#include <cstdlib>

#include "core/task/run.hpp"
#include "events/events.hpp"
#include "offload/registry.hpp"
#include "ompt/callbacks.hpp"
#include "ompt/discovery.hpp"
#include "ompt/entry_points.hpp"
#include "ompt/host_listener.hpp"
#include "ompt/target_events.hpp"
#include "ompt/threads.hpp"
#include "sync/once.hpp"

namespace heddle::ompt {
namespace {

constinit HostListener host_listener;
constinit sync::Once search_once;
/// Null before the tool has started and once its finalisation has begun.
constinit std::atomic<ompt_start_tool_result_t*> active_tool{nullptr};

void start_tool() {
  ompt_start_tool_result_t* tool = discover_tool();
  if (tool == nullptr) return;
  open_thread_list();
  core::tasks_need_fresh_memory = has_thread_sanitizer();
  // This opens the devices, which `ompt_get_num_devices` could not do in a signal handler.
  const int host_number = offload::device_count();
  if (tool->initialize(find_entry_point, host_number, &tool->tool_data) == 0) return close_callbacks();
  active_tool.store(tool, std::memory_order_release);  // Pairs with the exchange in `finalize_tool`.
  events::attach(&host_listener);
  begin_target_events();
  // Registered after the initializer, so it runs before the destructors of the tool's static objects.
  std::atexit(events::stop_tool);
}

void finalize_tool() {
  // Acquire: pairs with the release in `start_tool`.
  ompt_start_tool_result_t* tool = active_tool.exchange(nullptr, std::memory_order_acquire);
  if (tool == nullptr) return;
  end_target_events();
  end_all_threads();
  close_callbacks();
  events::attach(static_cast<events::Listener*>(nullptr));
  await_callbacks();
  if (tool->finalize != nullptr) tool->finalize(&tool->tool_data);
}

}  // namespace

int control_tool(std::uint64_t command, std::uint64_t modifier, void* argument, CodeAddress caller) {
  core::Thread::current();
  TaskRecord* task = this_task();
  if (task == nullptr || active_tool.load(std::memory_order_relaxed) == nullptr) return kNoTool;
  const InCallback in_callback;
  const auto callback = in_callback.find<ompt_callback_control_tool_t>(ompt_callback_control_tool);
  if (callback == nullptr) return kNoCallback;
  set_enter_frame(*task, caller.frame);
  const int result = callback(command, modifier, argument, code_of(caller, *task));
  set_enter_frame(*task, nullptr);
  return result;
}

}  // namespace heddle::ompt

// Looking takes the loader's lock, which another thread may hold while a plugin's constructor brings it here. So
// each looks for itself, and they wait for each other only if there may be a tool.
void heddle::events::find_tool() {
  if (!ompt::search_once.has_run()) {
    const bool may_find = ompt::may_have_tool();
    ompt::search_once.call([may_find] {
      if (may_find) ompt::start_tool();
    });
  }
}

void heddle::events::stop_tool() { ompt::finalize_tool(); }
