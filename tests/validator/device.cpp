#include <algorithm>
#include <cstdlib>

#include "model.hpp"

namespace validator {
namespace {

Device& open_device(int number, Where where = __builtin_FUNCTION()) {
  const auto found = model->devices.find(number);
  require(found != model->devices.end() && !found->second.is_finalized,
          "a device's events lie between its initialization and its finalization", where);
  return found->second;
}

void on_buffer_request(int number, ompt_buffer_t** buffer, std::size_t* size) {
  open_device(number);
  // Small, so that buffers fill all the time.
  *size = 5 * sizeof(ompt_record_ompt_t);
  *buffer = std::malloc(*size);
  ++model->lent_buffers;
}

void on_buffer_complete(int number, ompt_buffer_t* buffer, std::size_t size, ompt_buffer_cursor_t cursor,
                        int is_owned) {
  const Device& device = open_device(number);
  for (bool more = size != 0; more; more = device.advance(device.handle, buffer, size, cursor, &cursor) != 0) {
    const ompt_record_ompt_t& record = *device.record(buffer, cursor);
    const ompt_device_time_t end = record.type == ompt_callback_target_data_op  ? record.record.target_data_op.end_time
                                   : record.type == ompt_callback_target_submit ? record.record.target_kernel.end_time
                                                                                : record.time;
    require(device.start <= record.time && record.time <= end && end <= device.time(device.handle),
            "a record's times are in order, and on its device's clock");
    --model->awaited_records;
  }
  if (is_owned == 0) return;
  std::free(buffer);
  --model->lent_buffers;
}

void on_device_initialize(int number, const char* type, ompt_device_t* handle, ompt_function_lookup_t lookup,
                          const char*) {
  require(!model->devices.contains(number), "a device is initialized once");
  require(type != nullptr && lookup != nullptr, "a device has a type and entry points");
  Device& device = model->devices[number] = {handle};
  ompt_set_trace_ompt_t select = nullptr;
  ompt_start_trace_t start = nullptr;
  find_entry_point(lookup, device.record, "ompt_get_record_ompt");
  find_entry_point(lookup, device.advance, "ompt_advance_buffer_cursor");
  find_entry_point(lookup, device.time, "ompt_get_device_time");
  find_entry_point(lookup, select, "ompt_set_trace_ompt");
  find_entry_point(lookup, start, "ompt_start_trace");
  device.start = device.time(handle);
  // Another thread's buffer callback may be waiting for the model, and holds what these calls need.
  model->mutex.unlock();
  for (const ompt_callbacks_t event : {ompt_callback_target, ompt_callback_target_data_op, ompt_callback_target_submit})
    require(select(handle, 1, event) == ompt_set_always, "constructs, data operations and kernels can be traced");
  require(start(handle, Entry<on_buffer_request>::call, Entry<on_buffer_complete>::call) == 1, "a trace can start");
  model->mutex.lock();
}

void on_device_finalize(int number) {
  Device& device = open_device(number);
  require(device.modules.empty(), "a device's code is unloaded before it is finalized");
  device.is_finalized = true;
}

void on_device_load(int number, const char*, std::int64_t, void*, std::size_t size, void*, void*, std::uint64_t id) {
  require(open_device(number).modules.insert(id).second && size != 0, "loaded code has a size and a new number");
}

void on_device_unload(int number, std::uint64_t id) {
  require(open_device(number).modules.erase(id) == 1, "only loaded code is unloaded");
}

void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int number, ompt_data_t* task, ompt_data_t* own_task,
               ompt_data_t* target, const void* address) {
  open_device(number);
  check_address(address, Address::kRequired);
  const bool is_deferred = kind >= ompt_target_nowait;
  require(task != nullptr, "it has a generating task");
  require(is_deferred == ((current_task(is_deferred ? own_task : task).flags & ompt_task_target) != 0),
          "a construct with nowait runs in its target task");
  if (endpoint == ompt_scope_begin) {
    require(target->value == 0, "a new construct has empty data");
    target->value = ++model->last_id;
  }
  pair(endpoint, {ompt_callback_target_emi, kind, target->value});
  ++model->awaited_records;
}

void check_construct(const ompt_data_t* target, Where where = __builtin_FUNCTION()) {
  const std::vector<Scope>& scopes = current_task(where).scopes;
  require(!scopes.empty() && scopes.back().callback == ompt_callback_target_emi && scopes.back().key == target->value,
          "it lies directly in the construct that it names", where);
  std::uint64_t number = 0;
  ompt_id_t target_id = 0;
  ompt_id_t operation_id = 0;
  require(model->inquiry.target_info(&number, &target_id, &operation_id) == 1 && target_id == target->value,
          "ompt_get_target_info gives the current construct", where);
  open_device(static_cast<int>(number), where);
}

void pair_operation(ompt_scope_endpoint_t endpoint, ompt_callbacks_t callback, int kind, const ompt_data_t* target,
                    ompt_id_t* id, Where where = __builtin_FUNCTION()) {
  if (endpoint == ompt_scope_begin) {
    // A routine's operations are in no construct.
    if (target->value != 0) check_construct(target, where);
    *id = ++model->last_id;
  } else {
    ++model->awaited_records;
  }
  pair(endpoint, {callback, kind, *id}, where);
}

void on_data_operation(ompt_scope_endpoint_t endpoint, ompt_data_t*, ompt_data_t* target, ompt_id_t* id,
                       ompt_target_data_op_t type, void* source, int source_number, void* destination,
                       int destination_number, std::size_t, const void* address) {
  check_address(address, Address::kRequired);
  pair_operation(endpoint, ompt_callback_target_data_op_emi, type, target, id);
  switch (type) {
    case ompt_target_data_delete:
    case ompt_target_data_delete_async:
      // A routine that is passed anything else ends the program before this.
      if (endpoint == ompt_scope_end)
        require(!model->blocks.extract({source_number, source}).empty(), "only what was allocated is deleted");
      break;
    case ompt_target_data_alloc:
    case ompt_target_data_alloc_async:
      if (endpoint == ompt_scope_end) model->blocks.emplace(destination_number, destination);
      open_device(destination_number);
      break;
    case ompt_target_data_transfer_from_device:
    case ompt_target_data_transfer_from_device_async: open_device(source_number); break;
    default: open_device(destination_number);
  }
}

void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t* target, ompt_id_t* id, unsigned teams) {
  require(target->value != 0, "a kernel belongs to a construct");
  pair_operation(endpoint, ompt_callback_target_submit_emi, static_cast<int>(teams), target, id);
}

void on_map(ompt_data_t* target, unsigned count, void**, void**, std::size_t*, unsigned* flags, const void* address) {
  check_address(address, Address::kRequired);
  check_construct(target);
  require(count != 0 && std::count(flags, flags + count, 0U) == 0, "it has items, each with a map type");
}

}  // namespace

void subscribe_to_device_events() {
  subscribe<on_device_initialize>(ompt_callback_device_initialize);
  subscribe<on_device_finalize>(ompt_callback_device_finalize);
  subscribe<on_device_load>(ompt_callback_device_load);
  subscribe<on_device_unload>(ompt_callback_device_unload);
  subscribe<on_target>(ompt_callback_target_emi);
  subscribe<on_data_operation>(ompt_callback_target_data_op_emi);
  subscribe<on_submit>(ompt_callback_target_submit_emi);
  subscribe<on_map>(ompt_callback_target_map_emi);
}

void check_devices_at_end() {
  for (const auto& [number, device] : model->devices)
    require(device.is_finalized, "all devices end before the finalizer");
  require(model->lent_buffers == 0, "all buffers come back before the finalizer");
  require(model->awaited_records == 0, "each traced event has one record");
}

}  // namespace validator
