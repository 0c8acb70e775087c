// Memory spaces that belong to devices, and OpenMP 6.0's routines that name them.

#include "abi/memory/device_memory.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/compiler.hpp"
#include "offload/registry.hpp"

extern "C" {
void* llvm_omp_target_alloc_device(std::size_t size, int device);
void* llvm_omp_target_alloc_host(std::size_t size, int device);
void* llvm_omp_target_alloc_shared(std::size_t size, int device);
void llvm_omp_target_free_device(void* pointer, int device);
void llvm_omp_target_free_host(void* pointer, int device);
void llvm_omp_target_free_shared(void* pointer, int device);
}

namespace heddle::abi {
namespace {

using offload::device_count;
using offload::kHostDevice;

bool is_host(int device) { return device == kHostDevice || device == device_count(); }

/// The memory of a kind that all of `devices` can reach, and the host too if `with_host`.
std::optional<Space> space_of_devices(std::span<const int> devices, bool with_host, SpaceHandle kind) {
  std::optional<Space> space = space_for(kind);
  if (!space || space->reach != Reach::kHost || (devices.empty() && !with_host)) return std::nullopt;
  bool shared = with_host;
  for (const int given : devices) {
    const int device = offload::resolve_device(given);
    if (device < kHostDevice || device > device_count()) return std::nullopt;
    shared = shared || is_host(device) || space->device.value_or(device) != device;
    if (!is_host(device) && !space->device) space->device = device;
  }
  if (space->device) space->reach = shared ? Reach::kHostAndDevice : Reach::kDevice;
  return space;
}

/// A space and its plain allocator have the same handle.
std::uintptr_t handle_for_devices(int count, const int* devices, bool with_host, SpaceHandle kind) {
  const std::optional<Space> space =
      space_of_devices({devices, static_cast<std::size_t>(std::max(count, 0))}, with_host, kind);
  return space ? handle_of(*space) : kNullSpace;
}

}  // namespace

int default_device() { return offload::resolve_device(offload::kDefaultDevice); }

core::MemorySource source_of(const Space& space) {
  static constexpr core::DeviceMemory kPinned{llvm_omp_target_alloc_host, llvm_omp_target_free_host, true};
  static constexpr core::DeviceMemory kShared{llvm_omp_target_alloc_shared, llvm_omp_target_free_shared, true};
  static constexpr core::DeviceMemory kOwn{llvm_omp_target_alloc_device, llvm_omp_target_free_device, false};
  if (space.reach == Reach::kHost) return {};
  const int device = space.device.value_or(default_device());
  if (is_host(device)) return {};
  return {space.reach == Reach::kDevice ? &kOwn : space.reach == Reach::kHostAndDevice ? &kShared : &kPinned, device};
}

}  // namespace heddle::abi

using namespace heddle::abi;

// Each of these five is also the omp_get_*_allocator of the same name.

HEDDLE_EXPORT SpaceHandle omp_get_devices_memspace(int count, const int* devices, SpaceHandle kind) {
  return handle_for_devices(count, devices, false, kind);
}

HEDDLE_EXPORT SpaceHandle omp_get_device_memspace(int device, SpaceHandle kind) {
  return handle_for_devices(1, &device, false, kind);
}

HEDDLE_EXPORT SpaceHandle omp_get_devices_and_host_memspace(int count, const int* devices, SpaceHandle kind) {
  return handle_for_devices(count, devices, true, kind);
}

HEDDLE_EXPORT SpaceHandle omp_get_device_and_host_memspace(int device, SpaceHandle kind) {
  return handle_for_devices(1, &device, true, kind);
}

HEDDLE_EXPORT SpaceHandle omp_get_devices_all_memspace(SpaceHandle kind) {
  std::vector<int> devices(device_count());
  std::ranges::iota(devices, 0);
  return handle_for_devices(static_cast<int>(devices.size()), devices.data(), true, kind);
}

// Every space is a single storage resource.

HEDDLE_EXPORT int omp_get_memspace_num_resources(SpaceHandle space) {
  return space != kNullSpace && space_for(space) ? 1 : 0;
}

HEDDLE_EXPORT SpaceHandle omp_get_submemspace(SpaceHandle space, int count, const int* resources) {
  return count == 1 && resources[0] == 0 && space_for(space) ? space : kNullSpace;
}

// Code on the host has no dynamic groupprivate block: its size is 0, its address is null, and so is its space.
HEDDLE_EXPORT std::size_t omp_get_dyn_gprivate_size(int /*access_group*/) { return 0; }
