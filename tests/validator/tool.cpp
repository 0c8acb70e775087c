#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "model.hpp"

namespace validator {

Model* model = nullptr;
thread_local Thread* thread = nullptr;

namespace {

/// Lets the test's runner hear of it, whatever the test does with the program's output and status.
void append_to_log(const std::string& text) {
  const char* path = std::getenv("VALIDATOR_LOG");
  std::FILE* log = path != nullptr ? std::fopen(path, "ae") : nullptr;
  if (log == nullptr) return;
  std::fputs(text.c_str(), log);
  std::fclose(log);
}

/// Unlike `dladdr`, this does not wait for a library's constructor, which may be waiting for this thread.
const void* object_at(const void* address) {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_map_start : nullptr;
}

}  // namespace

void require(bool condition, const char* rule, Where where) {
  if (condition) return;
  std::string text = std::string("validator: ") + where + " breaks the rule that " + rule + "\n";
  if (thread != nullptr && thread->task != nullptr) {
    for (const Scope& scope : thread->task->scopes)
      text += "  inside callback " + std::to_string(scope.callback) + " of kind " + std::to_string(scope.kind) + "\n";
  }
  std::fputs(text.c_str(), stderr);
  append_to_log(program_invocation_short_name + (": " + text));
  _exit(kFaultStatus);
}

void check_any_event(bool begins_thread) {
  require(!model->is_finalized, "nothing reaches a tool after its finalizer");
  require(begins_thread == (thread == nullptr || thread->has_ended), "a thread's events lie between its begin and end");
  require(model->inquiry.state(nullptr) != ompt_state_undefined, "a thread that has begun has a state");
}

Task& current_task(Where where) {
  require(thread->task != nullptr, "it happens in a task", where);
  return *thread->task;
}

Task& current_task(const ompt_data_t* data, Where where) {
  Task& task = current_task(where);
  require(data != nullptr && data->value == task.id, "it names the task that the thread is running", where);
  return task;
}

void pair(ompt_scope_endpoint_t endpoint, Scope scope, Where where) {
  std::vector<Scope>& scopes = current_task(where).scopes;
  if (endpoint == ompt_scope_begin) scopes.push_back(scope);
  if (endpoint != ompt_scope_end) return;
  require(!scopes.empty() && scopes.back() == scope, "an end matches the innermost begin", where);
  scopes.pop_back();
}

void check_address(const void* address, Address need, Where where) {
  require(address != nullptr || need == Address::kOptional, "codeptr_ra is given", where);
  if (address == nullptr) return;
  const auto [entry, is_new] = model->is_in_runtime.try_emplace(address);
  if (is_new) entry->second = object_at(address) == nullptr || object_at(address) == model->runtime_base;
  require(!entry->second, "codeptr_ra points into the program", where);
}

namespace {

int initialize(ompt_function_lookup_t lookup, int /*host_device*/, ompt_data_t* /*tool*/) {
  model = new Model;
  find_entry_point(lookup, model->set_callback, "ompt_set_callback");
  find_entry_point(lookup, model->inquiry.thread_data, "ompt_get_thread_data");
  find_entry_point(lookup, model->inquiry.task_info, "ompt_get_task_info");
  find_entry_point(lookup, model->inquiry.parallel_info, "ompt_get_parallel_info");
  find_entry_point(lookup, model->inquiry.state, "ompt_get_state");
  find_entry_point(lookup, model->inquiry.target_info, "ompt_get_target_info");
  model->runtime_base = object_at(reinterpret_cast<void*>(lookup));
  pthread_atfork(nullptr, nullptr, [] { model->is_forked_child = true; });
  subscribe_to_host_events();
  subscribe_to_device_events();
  append_to_log("started\n");
  return 1;
}

void finalize(ompt_data_t* /*tool*/) {
  if (model->is_forked_child) return;
  const std::lock_guard guard(model->mutex);
  require(!model->is_finalized, "the finalizer is called once");
  model->is_finalized = true;
  check_host_at_end();
  check_devices_at_end();
}

[[gnu::destructor]] void at_exit() {
  require(model == nullptr || model->is_forked_child || model->is_finalized, "a tool is finalized at exit");
}

}  // namespace
}  // namespace validator

extern "C" [[gnu::visibility("default")]] ompt_start_tool_result_t* ompt_start_tool(unsigned, const char*) {
  static ompt_start_tool_result_t tool{validator::initialize, validator::finalize, {}};
  return &tool;
}
