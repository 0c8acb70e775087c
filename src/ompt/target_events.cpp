#include "ompt/target_events.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "events/target.hpp"
#include "offload/registry.hpp"
#include "ompt/callbacks.hpp"
#include "ompt/devices.hpp"
#include "ompt/entry_points.hpp"
#include "os/call_stack.hpp"

namespace heddle::ompt {

using events::Edge;
using events::TargetWork;
using Operation = events::DataOperation::Kind;

/// A target construct or a device routine that a task is in.
struct TargetRecord {
  bool is_construct() const { return call.work != TargetWork::kRoutine; }
  bool is_deferred() const { return (task.flags & ompt_task_target) != 0; }

  /// A tool with EMI callbacks names constructs itself.
  ompt_id_t id() const { return data.value != 0 ? data.value : own_id; }
  ompt_data_t* target_task_data() { return is_deferred() ? &task.data : &included_task_data; }

  TaskRecord& task;
  const events::TargetCall call;
  const int host_number = offload::device_count();
  const ompt_id_t own_id = is_construct() ? get_unique_id() : ompt_id_none;
  const std::optional<ompt_state_t> earlier_state = task.state;
  const void* const earlier_code = task.code;
  ompt_data_t data{};
  /// Without `nowait` the target task is merged. Tools written for LLVM use its data all the same.
  ompt_data_t included_task_data{};
  bool has_begun = false;

  ompt_id_t operation_id = ompt_id_none;
  ompt_device_time_t operation_start = 0;
  std::uint64_t operation_device_ns = 0;
};

namespace {

ompt_target_t kind_of(const TargetRecord& target) {
  const bool nowait = target.is_deferred();
  switch (target.call.work) {
    case TargetWork::kEnterData: return nowait ? ompt_target_enter_data_nowait : ompt_target_enter_data;
    case TargetWork::kExitData: return nowait ? ompt_target_exit_data_nowait : ompt_target_exit_data;
    case TargetWork::kUpdate: return nowait ? ompt_target_update_nowait : ompt_target_update;
    default: return nowait ? ompt_target_nowait : ompt_target;
  }
}

ompt_state_t state_in(TargetWork work) {
  if (work == TargetWork::kRegion) return ompt_state_wait_target;
  return work == TargetWork::kUpdate ? ompt_state_wait_target_update : ompt_state_wait_target_map;
}

/// A copy between two places on a device counts as one from it, as the header has no type for that.
ompt_target_data_op_t type_of(const events::DataOperation& operation, bool is_deferred) {
  switch (operation.kind) {
    case Operation::kAssociate: return ompt_target_data_associate;
    case Operation::kDisassociate: return ompt_target_data_disassociate;
    case Operation::kAllocate: return is_deferred ? ompt_target_data_alloc_async : ompt_target_data_alloc;
    case Operation::kRelease: return is_deferred ? ompt_target_data_delete_async : ompt_target_data_delete;
    case Operation::kCopy: break;
  }
  if (operation.source.device == events::kHost)
    return is_deferred ? ompt_target_data_transfer_to_device_async : ompt_target_data_transfer_to_device;
  return is_deferred ? ompt_target_data_transfer_from_device_async : ompt_target_data_transfer_from_device;
}

unsigned flags_of(const events::MappedItem& item, TargetWork work) {
  unsigned flags = 0;
  if (item.to) flags |= ompt_target_map_flag_to;
  if (item.from) flags |= ompt_target_map_flag_from;
  if (item.deletes) flags |= ompt_target_map_flag_delete;
  if (flags == 0) flags = work == TargetWork::kExitData ? ompt_target_map_flag_release : ompt_target_map_flag_alloc;
  return item.is_implicit ? flags | ompt_target_map_flag_implicit : flags;
}

ompt_record_ompt_t new_record(ompt_callbacks_t type, ompt_device_time_t time, const TargetRecord& target) {
  const ThreadRecord* thread = this_thread();
  return {.type = type,
          .time = time,
          .thread_id = thread != nullptr ? thread->data.value : 0,
          .target_id = target.id(),
          .record = {.flush = {}}};
}

// Each event goes to its EMI callback or, if the tool has none, to the plain one.

void tell_of_construct(TargetRecord& target, Edge edge) {
  const int device = target.call.device;
  const void* code = target.call.caller.pointer;
  DeviceTrace& trace = introduce_device(device);
  ompt_data_t* task = target.is_deferred() ? &target.task.creator_data : &target.task.data;
  if (wants(ompt_callback_target_emi)) {
    call<ompt_callback_target_emi_t>(ompt_callback_target_emi, kind_of(target), endpoint_of(edge), device, task,
                                     target.target_task_data(), &target.data, code);
  } else {
    call<ompt_callback_target_t>(ompt_callback_target, kind_of(target), endpoint_of(edge), device, task, target.id(),
                                 code);
  }
  ompt_record_ompt_t record = new_record(ompt_callback_target, device_time(), target);
  record.record.target = {kind_of(target), endpoint_of(edge), device, task->value, target.id(), code};
  trace.add(record);
}

/// The call that this thread is in, if any. A construct begins only here, at its first piece of work, so that loading
/// the code that it needs comes before it.
TargetRecord* working_target() {
  const TaskRecord* task = this_task();
  TargetRecord* target = task != nullptr ? task->target.load(std::memory_order_relaxed) : nullptr;
  if (target != nullptr && target->is_construct() && !std::exchange(target->has_begun, true))
    tell_of_construct(*target, Edge::kBegin);
  return target;
}

/// Calls `tell` at either edge of an operation. At its end, gives the time.
std::optional<ompt_device_time_t> time_operation(TargetRecord& target, Edge edge, std::uint64_t device_ns,
                                                 const auto& tell) {
  target.operation_device_ns = device_ns;
  if (edge == Edge::kBegin) {
    target.operation_id = get_unique_id();
    tell();
    target.operation_start = device_time();
    return std::nullopt;
  }
  const ompt_device_time_t end = device_time();
  // Most of what the host saw beyond the device's own time is the delay before the device began.
  if (device_ns != 0) target.operation_start = end - std::min(device_ns, end - target.operation_start);
  tell();
  return end;
}

/// For a routine that the runtime itself has called, as an allocator does for device memory.
HEDDLE_COLD const void* nearest_call_of_program() {
  std::array<void*, 32> stack;
  const std::span frames = os::call_stack(stack);
  const auto found = std::ranges::find_if_not(frames, os::is_own_code);
  return found != frames.end() ? *found : nullptr;
}

class Listener final : public events::TargetListener {
 public:
  void device_opened(int device) override { introduce_device(device); }

  void image(Edge edge, int device, std::uintptr_t program, std::span<const std::byte> bytes) override {
    core::Thread::current();  // Even a thread that only closes a library begins before its first event.
    edge == Edge::kBegin ? note_loaded(device, program, bytes) : note_unloaded(device, program);
  }

  void begin_call(events::TargetCall call) override {
    core::Thread::current();
    TaskRecord* task = this_task();
    if (task == nullptr) return;
    call.caller.pointer = code_of(call.caller, *task);
    if (call.caller.pointer == nullptr) call.caller.pointer = nearest_call_of_program();
    // Release: pairs with the acquire in `get_target_info`.
    task->target.store(new TargetRecord{*task, call}, std::memory_order_release);
    task->state = state_in(call.work);
    task->code = call.caller.pointer;  // A kernel on the cpu device inherits it.
    set_enter_frame(*task, call.caller.frame);
  }

  void end_call() override {
    TargetRecord* target = working_target();
    if (target == nullptr) return;
    if (target->is_construct()) tell_of_construct(*target, Edge::kEnd);
    set_enter_frame(target->task, nullptr);
    target->task.state = target->earlier_state;
    target->task.code = target->earlier_code;
    target->task.target.store(nullptr, std::memory_order_relaxed);
    // A signal handler on this thread must not find the record once it is gone.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    delete target;
  }

  void mapped(std::span<const events::MappedItem> items) override {
    TargetRecord* target = working_target();
    if (target == nullptr || items.empty()) return;
    std::vector<void*> host_addresses;
    std::vector<void*> device_addresses;
    std::vector<std::size_t> sizes;
    std::vector<unsigned> flags;
    for (const events::MappedItem& item : items) {
      host_addresses.push_back(const_cast<void*>(item.host_address));
      device_addresses.push_back(const_cast<void*>(item.device_address));
      sizes.push_back(item.size);
      flags.push_back(flags_of(item, target->call.work));
    }
    ompt_record_ompt_t record = new_record(ompt_callback_target_map, device_time(), *target);
    const ompt_record_target_map_t& map = record.record.target_map = {
        target->id(), static_cast<unsigned>(items.size()), host_addresses.data(), device_addresses.data(), sizes.data(),
        flags.data(), target->call.caller.pointer};
    if (wants(ompt_callback_target_map_emi)) {
      call<ompt_callback_target_map_emi_t>(ompt_callback_target_map_emi, &target->data, map.nitems, map.host_addr,
                                           map.device_addr, map.bytes, map.mapping_flags, map.codeptr_ra);
    } else {
      call<ompt_callback_target_map_t>(ompt_callback_target_map, map.target_id, map.nitems, map.host_addr,
                                       map.device_addr, map.bytes, map.mapping_flags, map.codeptr_ra);
    }
    introduce_device(target->call.device).add(record);
  }

  void operation(Edge edge, const events::DataOperation& operation) override {
    TargetRecord* target = working_target();
    const int device =
        operation.source.device != events::kHost ? operation.source.device : operation.destination.device;
    if (target == nullptr || device == events::kHost) return;
    DeviceTrace& trace = introduce_device(device);
    const auto number = [&](events::Storage side) {
      return side.device != events::kHost ? side.device : target->host_number;
    };
    ompt_record_target_data_op_t data{.optype = type_of(operation, target->is_deferred()),
                                      .src_addr = const_cast<void*>(operation.source.address),
                                      .src_device_num = number(operation.source),
                                      .dest_addr = const_cast<void*>(operation.destination.address),
                                      .dest_device_num = number(operation.destination),
                                      .bytes = operation.size,
                                      .codeptr_ra = target->call.caller.pointer};
    const auto end = time_operation(*target, edge, operation.device_ns, [&] {
      if (wants(ompt_callback_target_data_op_emi)) {
        call<ompt_callback_target_data_op_emi_t>(ompt_callback_target_data_op_emi, endpoint_of(edge),
                                                 target->target_task_data(), &target->data, &target->operation_id,
                                                 data.optype, data.src_addr, data.src_device_num, data.dest_addr,
                                                 data.dest_device_num, data.bytes, data.codeptr_ra);
      } else if (edge == (operation.kind == Operation::kAllocate ? Edge::kEnd : Edge::kBegin)) {
        call<ompt_callback_target_data_op_t>(ompt_callback_target_data_op, target->id(), target->operation_id,
                                             data.optype, data.src_addr, data.src_device_num, data.dest_addr,
                                             data.dest_device_num, data.bytes, data.codeptr_ra);
      }
    });
    if (!end) return;
    data.host_op_id = std::exchange(target->operation_id, ompt_id_none);
    data.end_time = *end;
    ompt_record_ompt_t record = new_record(ompt_callback_target_data_op, target->operation_start, *target);
    record.record.target_data_op = data;
    trace.add(record);
  }

  void operation(Edge edge, const events::KernelLaunch& launch) override {
    TargetRecord* target = working_target();
    if (target == nullptr) return;
    const auto end = time_operation(*target, edge, launch.device_ns, [&] {
      if (wants(ompt_callback_target_submit_emi)) {
        call<ompt_callback_target_submit_emi_t>(ompt_callback_target_submit_emi, endpoint_of(edge), &target->data,
                                                &target->operation_id, launch.requested_teams);
      } else if (edge == Edge::kBegin) {
        call<ompt_callback_target_submit_t>(ompt_callback_target_submit, target->id(), target->operation_id,
                                            launch.requested_teams);
      }
    });
    if (!end) return;
    ompt_record_ompt_t record = new_record(ompt_callback_target_submit, target->operation_start, *target);
    record.record.target_kernel = {std::exchange(target->operation_id, ompt_id_none), launch.requested_teams,
                                   launch.granted_teams, *end};
    introduce_device(target->call.device).add(record);
  }
};

constinit Listener listener;

}  // namespace

void begin_target_events() { events::attach_to_targets(&listener); }

void end_target_events() {
  events::attach_to_targets(nullptr);
  end_all_devices();
}

int get_target_info(std::uint64_t* device, ompt_id_t* target_id, ompt_id_t* operation_id) {
  // A kernel on the cpu device runs on this thread, in tasks of its own.
  for (const TaskRecord* task = this_task(); task != nullptr; task = task->resumes) {
    // Acquire: pairs with the release in `begin_call`.
    const TargetRecord* target = task->target.load(std::memory_order_acquire);
    if (target == nullptr || !target->is_construct()) continue;
    give(device, target->call.device);
    give(target_id, target->id());
    give(operation_id, target->operation_id);
    return 1;
  }
  return 0;
}

std::uint64_t get_device_duration() {
  const TaskRecord* task = this_task();
  const TargetRecord* target = task != nullptr ? task->target.load(std::memory_order_relaxed) : nullptr;
  return target != nullptr ? target->operation_device_ns : 0;
}

int get_num_devices() { return offload::open_device_count(); }

}  // namespace heddle::ompt
