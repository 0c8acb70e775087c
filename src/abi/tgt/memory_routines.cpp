// The routines that allocate, associate and look up device memory, for programs of all compilers.

#include <cerrno>
#include <cstddef>
#include <optional>

#include "base/compiler.hpp"
#include "offload/allocations.hpp"
#include "offload/observed.hpp"
#include "offload/registry.hpp"
#include "os/report.hpp"

using namespace heddle;
using namespace heddle::offload;
using device::MemoryKind;
using events::DataOperation;

namespace {

int number_of(const Target* target) { return target != nullptr ? target->number() : events::kHost; }

void* allocate_on(int device, std::size_t size, MemoryKind kind, Call call) {
  const std::optional<Target*> target = find_target(device, call.routine);
  if (!target) return nullptr;
  const events::TargetScope scope(call.caller);
  void* pointer = nullptr;
  observe_allocation(number_of(*target), nullptr, size, [&] {
    pointer = allocate(*target, size, kind, call);
    return device_address(pointer);
  });
  return pointer;
}

void release_on(int device, void* pointer, MemoryKind kind, Call call) {
  if (pointer == nullptr) return;
  Target* target = require_target(device, call.routine);
  if (!may_release(target, pointer, kind, call)) return;
  const events::TargetScope scope(call.caller);
  observe_release(number_of(target), device_address(pointer), [&] { release(target, pointer, kind, call); });
}

int change_association(const DataOperation& operation, Call call, const auto& change) {
  const events::TargetScope scope(call.caller);
  Status status;
  events::observe(operation, [&](const DataOperation*) { status = change(); });
  if (status) return 0;
  os::warn("%s fails for %p: %s", call.routine, operation.source.address, status.error().message.c_str());
  return EINVAL;
}

}  // namespace

HEDDLE_EXPORT void* omp_target_alloc(std::size_t size, int device) {
  return allocate_on(device, size, MemoryKind::kDevice, {__func__, HEDDLE_CALLER});
}
HEDDLE_EXPORT void* llvm_omp_target_alloc_device(std::size_t size, int device) {
  return allocate_on(device, size, MemoryKind::kDevice, {__func__, HEDDLE_CALLER});
}
HEDDLE_EXPORT void* llvm_omp_target_alloc_host(std::size_t size, int device) {
  return allocate_on(device, size, MemoryKind::kHost, {__func__, HEDDLE_CALLER});
}
HEDDLE_EXPORT void* llvm_omp_target_alloc_shared(std::size_t size, int device) {
  return allocate_on(device, size, MemoryKind::kShared, {__func__, HEDDLE_CALLER});
}

HEDDLE_EXPORT void omp_target_free(void* pointer, int device) {
  release_on(device, pointer, MemoryKind::kDevice, {__func__, HEDDLE_CALLER});
}
HEDDLE_EXPORT void llvm_omp_target_free_device(void* pointer, int device) {
  release_on(device, pointer, MemoryKind::kDevice, {__func__, HEDDLE_CALLER});
}
HEDDLE_EXPORT void llvm_omp_target_free_host(void* pointer, int device) {
  release_on(device, pointer, MemoryKind::kHost, {__func__, HEDDLE_CALLER});
}
HEDDLE_EXPORT void llvm_omp_target_free_shared(void* pointer, int device) {
  release_on(device, pointer, MemoryKind::kShared, {__func__, HEDDLE_CALLER});
}

// Pinning is a hint, and every device copies from any host memory.
HEDDLE_EXPORT void* llvm_omp_target_lock_mem(void* pointer, std::size_t size, int /*device*/) {
  return size != 0 ? pointer : nullptr;
}
HEDDLE_EXPORT void llvm_omp_target_unlock_mem(void* /*pointer*/, int /*device*/) {}

// Only GPU kernels have such memory, and they call the device runtime's version.
HEDDLE_EXPORT void* llvm_omp_target_dynamic_shared_alloc() { return nullptr; }

HEDDLE_EXPORT void* omp_get_mapped_ptr(const void* pointer, int device) {
  const std::optional<Target*> target = find_target(device, __func__);
  if (!target || pointer == nullptr) return nullptr;
  if (*target == nullptr) return const_cast<void*>(pointer);
  const DeviceAddress unmapped =
      (*target)->data().shares_host_memory() ? device_address(pointer) : DeviceAddress::kNull;
  return to_pointer((*target)->find(host_address(pointer)).value_or(unmapped));
}

HEDDLE_EXPORT int omp_target_is_present(const void* pointer, int device) {
  const std::optional<Target*> target = find_target(device, __func__);
  return target && (*target == nullptr || (*target)->find(host_address(pointer)).has_value());
}

HEDDLE_EXPORT int omp_target_is_accessible(const void* pointer, std::size_t size, int device) {
  const std::optional<Target*> target = find_target(device, __func__);
  return target && (*target == nullptr || is_accessible(**target, pointer, size));
}

HEDDLE_EXPORT int omp_target_associate_ptr(const void* host, const void* on_device, std::size_t size,
                                           std::size_t offset, int device) {
  Target* target = find_target(device, __func__).value_or(nullptr);
  const HostRange range = HostRange::of(host_address(host), size);
  if (target == nullptr || host == nullptr || on_device == nullptr || range.empty()) return EINVAL;
  const DeviceAddress address = device_address(on_device) + static_cast<std::ptrdiff_t>(offset);
  return change_association({DataOperation::Kind::kAssociate, {host}, {to_pointer(address), target->number()}, size},
                            {__func__, HEDDLE_CALLER},
                            [&] { return target->data().associate(range, address, Mapping::Owner::kProgram, {}); });
}

HEDDLE_EXPORT int omp_target_disassociate_ptr(const void* host, int device) {
  Target* target = find_target(device, __func__).value_or(nullptr);
  if (target == nullptr) return EINVAL;
  return change_association({DataOperation::Kind::kDisassociate, {host}, {nullptr, target->number()}},
                            {__func__, HEDDLE_CALLER},
                            [&] { return target->data().disassociate(host_address(host), Mapping::Owner::kProgram); });
}
