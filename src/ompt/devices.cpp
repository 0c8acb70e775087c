#include "ompt/devices.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "core/fork_safe_mutex.hpp"
#include "offload/registry.hpp"
#include "ompt/callbacks.hpp"
#include "ompt/entry_points.hpp"
#include "os/clock.hpp"
#include "sync/once.hpp"

namespace heddle::ompt {
namespace {

/// What an `ompt_device_t*` points to. Never freed.
struct Device {
  Device(int device_number, const device::Description& description, Device* earlier_device)
      : number(device_number),
        type(std::string(description.kind) + ": " + std::string(description.name)),
        processors(static_cast<int>(description.processors)),
        earlier(earlier_device) {}

  const int number;
  const std::string type;
  const int processors;
  Device* const earlier;
  sync::Once introduced;
  DeviceTrace trace{number};
  std::map<std::uintptr_t, std::uint64_t> module_ids;
};

/// Guards additions to the list of devices, and their modules. No callback runs under it.
constinit core::ForkSafeMutex mutex;
constinit std::atomic<Device*> latest_device{nullptr};
constinit std::uint64_t module_count = 0;

Device* find_device(int number) {
  // Acquire: pairs with the release in `add_device`.
  Device* device = latest_device.load(std::memory_order_acquire);
  while (device != nullptr && device->number != number) device = device->earlier;
  return device;
}

Device& add_device(int number) {
  const device::Description description = offload::require_target(number, "a tool")->device().describe();
  const std::lock_guard guard(mutex);
  if (Device* known = find_device(number)) return *known;
  auto* device = new Device(number, description, latest_device.load(std::memory_order_relaxed));
  latest_device.store(device, std::memory_order_release);  // Pairs with the acquire in `find_device`.
  return *device;
}

DeviceTrace& trace_of(ompt_device_t* device) { return static_cast<Device*>(device)->trace; }

int get_device_num_procs(ompt_device_t* device) { return static_cast<Device*>(device)->processors; }
ompt_device_time_t get_device_time(ompt_device_t*) { return device_time(); }
double translate_time(ompt_device_t*, ompt_device_time_t time) { return static_cast<double>(time) * 1e-9; }

ompt_set_result_t set_trace_ompt(ompt_device_t* device, unsigned enable, unsigned type) {
  return trace_of(device).select(enable != 0, type);
}

int start_trace(ompt_device_t* device, ompt_callback_buffer_request_t request,
                ompt_callback_buffer_complete_t complete) {
  return trace_of(device).start(request, complete) ? 1 : 0;
}

int pause_trace(ompt_device_t* device, int begin_pause) { return trace_of(device).pause(begin_pause != 0) ? 1 : 0; }

int flush_trace(ompt_device_t* device) {
  trace_of(device).flush();
  return 1;
}

int stop_trace(ompt_device_t* device) {
  trace_of(device).stop();
  return 1;
}

// A cursor is an offset into its buffer.
ompt_record_ompt_t* get_record_ompt(ompt_buffer_t* buffer, ompt_buffer_cursor_t cursor) {
  return reinterpret_cast<ompt_record_ompt_t*>(static_cast<std::byte*>(buffer) + cursor);
}

int advance_buffer_cursor(ompt_device_t*, ompt_buffer_t* buffer, std::size_t size, ompt_buffer_cursor_t cursor,
                          ompt_buffer_cursor_t* next) {
  if (cursor >= size) return 0;
  *next = cursor + DeviceTrace::size_of(*get_record_ompt(buffer, cursor));
  return *next < size ? 1 : 0;
}

// No device has a native format.
ompt_set_result_t set_trace_native(ompt_device_t*, int, int) { return ompt_set_never; }
ompt_record_t get_record_type(ompt_buffer_t*, ompt_buffer_cursor_t) { return ompt_record_ompt; }
void* get_record_native(ompt_buffer_t*, ompt_buffer_cursor_t, ompt_id_t*) { return nullptr; }
ompt_record_abstract_t* get_record_abstract(void*) { return nullptr; }

ompt_interface_fn_t find_device_entry_point(const char* name) {
  HEDDLE_ENTRY_POINT(ompt_advance_buffer_cursor, advance_buffer_cursor);
  HEDDLE_ENTRY_POINT(ompt_flush_trace, flush_trace);
  HEDDLE_ENTRY_POINT(ompt_get_device_num_procs, get_device_num_procs);
  HEDDLE_ENTRY_POINT(ompt_get_device_time, get_device_time);
  HEDDLE_ENTRY_POINT(ompt_get_record_abstract, get_record_abstract);
  HEDDLE_ENTRY_POINT(ompt_get_record_native, get_record_native);
  HEDDLE_ENTRY_POINT(ompt_get_record_ompt, get_record_ompt);
  HEDDLE_ENTRY_POINT(ompt_get_record_type, get_record_type);
  HEDDLE_ENTRY_POINT(ompt_pause_trace, pause_trace);
  HEDDLE_ENTRY_POINT(ompt_set_trace_native, set_trace_native);
  HEDDLE_ENTRY_POINT(ompt_set_trace_ompt, set_trace_ompt);
  HEDDLE_ENTRY_POINT(ompt_start_trace, start_trace);
  HEDDLE_ENTRY_POINT(ompt_stop_trace, stop_trace);
  HEDDLE_ENTRY_POINT(ompt_translate_time, translate_time);
  return nullptr;
}

Device& introduced_device(int number) {
  Device* known = find_device(number);
  Device& device = known != nullptr ? *known : add_device(number);
  device.introduced.call([&] {
    call<ompt_callback_device_initialize_t>(ompt_callback_device_initialize, number, device.type.c_str(), &device,
                                            find_device_entry_point, nullptr);
  });
  return device;
}

void tell_of_unloading(const Device& device, std::uint64_t module_id) {
  call<ompt_callback_device_unload_t>(ompt_callback_device_unload, device.number, module_id);
}

}  // namespace

ompt_device_time_t device_time() { return os::now_ns(); }

DeviceTrace& introduce_device(int number) { return introduced_device(number).trace; }

void note_loaded(int number, std::uintptr_t program, std::span<const std::byte> image) {
  Device& device = introduced_device(number);
  std::unique_lock guard(mutex);
  const std::uint64_t id = device.module_ids[program] = ++module_count;
  guard.unlock();
  // An image is no file of its own, and no device says where it puts one.
  void* const no_address = reinterpret_cast<void*>(UINTPTR_MAX);
  call<ompt_callback_device_load_t>(ompt_callback_device_load, number, nullptr, -1, no_address, image.size(),
                                    const_cast<std::byte*>(image.data()), no_address, id);
}

void note_unloaded(int number, std::uintptr_t program) {
  Device* device = find_device(number);
  if (device == nullptr) return;
  std::unique_lock guard(mutex);
  const auto module = device->module_ids.extract(program);
  guard.unlock();
  if (module) tell_of_unloading(*device, module.mapped());
}

void end_all_devices() {
  // Acquire: pairs with the release in `add_device`.
  for (Device* device = latest_device.load(std::memory_order_acquire); device != nullptr; device = device->earlier) {
    core::Thread::current();  // It may never have used OpenMP, and must begin before its first event.
    device->trace.close();
    std::unique_lock guard(mutex);
    const auto modules = std::exchange(device->module_ids, {});
    guard.unlock();
    for (const auto& [program, id] : modules) tell_of_unloading(*device, id);
    call<ompt_callback_device_finalize_t>(ompt_callback_device_finalize, device->number);
  }
}

}  // namespace heddle::ompt
