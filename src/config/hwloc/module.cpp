// The machine's topology, from hwloc.

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <initializer_list>
#include <memory>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "config/topology.hpp"

namespace heddle::config {
namespace {

using Machine = std::unique_ptr<hwloc_topology, decltype([](hwloc_topology_t done) { hwloc_topology_destroy(done); })>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype([](hwloc_bitmap_t done) { hwloc_bitmap_free(done); })>;

Machine examine_machine() {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) return nullptr;
  Machine machine(handle);
  // Without this flag hwloc moves the program's thread to each processor in turn.
  hwloc_topology_set_flags(handle, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  return hwloc_topology_load(handle) == 0 ? std::move(machine) : nullptr;
}

/// Kept for placing memory. Racing threads each examine the machine, so that a fork finds no lock held.
hwloc_topology_t shared_machine() {
  static constinit std::atomic<hwloc_topology_t> shared{nullptr};
  hwloc_topology_t known = shared.load(std::memory_order_acquire);  // Pairs with the exchange below.
  if (known != nullptr) return known;
  Machine machine = examine_machine();
  return shared.compare_exchange_strong(known, machine.get(), std::memory_order_acq_rel) ? machine.release() : known;
}

/// The unit that holds `thread`, of the first of `types` that the machine has.
int unit_of(hwloc_topology_t machine, hwloc_obj_t thread, std::initializer_list<hwloc_obj_type_t> types) {
  for (const hwloc_obj_type_t type : types) {
    const hwloc_obj* unit = type == HWLOC_OBJ_PU ? thread : hwloc_get_ancestor_obj_by_type(machine, type, thread);
    if (unit != nullptr) return static_cast<int>(unit->gp_index);
  }
  return 0;
}

/// NUMA nodes are not ancestors: they hang from the object whose processors are near them.
int numa_domain_of(const hwloc_obj* thread) {
  while (thread->parent != nullptr && thread->memory_arity == 0) thread = thread->parent;
  return static_cast<int>(thread->gp_index);
}

bool walk(FunctionRef<void(const HardwareThread&)> visit) {
  const Machine machine = examine_machine();
  if (!machine) return false;
  hwloc_obj_t thread = nullptr;
  while ((thread = hwloc_get_next_obj_by_type(machine.get(), HWLOC_OBJ_PU, thread)) != nullptr) {
    const auto unit = [&](auto... types) { return unit_of(machine.get(), thread, {types...}); };
    // hwloc numbers the kinds of core from the slowest up.
    visit({.processor = static_cast<int>(thread->os_index),
           .efficiency = std::max(hwloc_cpukinds_get_by_cpuset(machine.get(), thread->cpuset, 0), 0),
           .units = {unit(HWLOC_OBJ_PACKAGE), unit(HWLOC_OBJ_DIE, HWLOC_OBJ_PACKAGE), numa_domain_of(thread),
                     unit(HWLOC_OBJ_L4CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE, HWLOC_OBJ_PACKAGE),
                     unit(HWLOC_OBJ_L3CACHE, HWLOC_OBJ_PACKAGE), unit(HWLOC_OBJ_L2CACHE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU),
                     unit(HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE, HWLOC_OBJ_PU), unit(HWLOC_OBJ_CORE, HWLOC_OBJ_PU),
                     unit(HWLOC_OBJ_PU)}});
  }
  return true;
}

/// By the label that hwloc gives to nodes which are not ordinary DRAM.
MemorySpace space_of(const hwloc_obj* node) {
  const auto is = [&](const char* label) { return node->subtype != nullptr && std::strcmp(node->subtype, label) == 0; };
  if (is("HBM") || is("MCDRAM")) return MemorySpace::kHighBandwidth;
  if (is("NVM") || is("CXL-DRAM") || is("CXL-NVM")) return MemorySpace::kLargeCapacity;
  return MemorySpace::kDefault;
}

/// The nodes of a space that are near any of `processors`.
Bitmap nodes_of(hwloc_topology_t machine, MemorySpace space, hwloc_const_cpuset_t processors) {
  Bitmap nodes(hwloc_bitmap_alloc());
  hwloc_obj_t node = nullptr;
  while ((node = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_NUMANODE, node)) != nullptr) {
    if (space_of(node) == space && hwloc_bitmap_intersects(node->cpuset, processors) != 0) {
      hwloc_bitmap_set(nodes.get(), node->os_index);
    }
  }
  return nodes;
}

bool has_memory(MemorySpace space) {
  hwloc_topology_t machine = shared_machine();
  return machine != nullptr && space != MemorySpace::kDefault &&
         hwloc_bitmap_iszero(nodes_of(machine, space, hwloc_topology_get_topology_cpuset(machine)).get()) == 0;
}

void place_memory(void* pages, std::size_t size, MemorySpace space, Partition partition) {
  hwloc_topology_t machine = shared_machine();
  if (machine == nullptr) return;
  const Bitmap processors(hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(machine)));
  if (partition == Partition::kNearest || partition == Partition::kEnvironment) {
    hwloc_get_last_cpu_location(machine, processors.get(), HWLOC_CPUBIND_THREAD);
  }
  const Bitmap nodes = nodes_of(machine, space, processors.get());
  if (hwloc_bitmap_iszero(nodes.get()) != 0) return;
  if (partition != Partition::kBlocked) {
    const auto policy = partition == Partition::kInterleaved ? HWLOC_MEMBIND_INTERLEAVE : HWLOC_MEMBIND_BIND;
    hwloc_set_area_membind(machine, pages, size, nodes.get(), policy, HWLOC_MEMBIND_BYNODESET);
    return;
  }
  const std::size_t block = align_up(divide_rounding_up(size, hwloc_bitmap_weight(nodes.get())), getpagesize());
  const Bitmap one(hwloc_bitmap_alloc());
  int node = -1;
  for (std::size_t offset = 0; offset < size; offset += block) {
    node = hwloc_bitmap_next(nodes.get(), node);
    hwloc_bitmap_only(one.get(), node);
    hwloc_set_area_membind(machine, static_cast<char*>(pages) + offset, std::min(block, size - offset), one.get(),
                           HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_BYNODESET);
  }
}

}  // namespace

HEDDLE_EXPORT const TopologyModule heddle_topology_module{walk, has_memory, place_memory};

}  // namespace heddle::config
