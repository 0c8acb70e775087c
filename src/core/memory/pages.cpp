#include "core/memory/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "config/topology.hpp"
#include "os/module.hpp"
#include "os/report.hpp"
#include "os/resources.hpp"
#include "sync/once.hpp"

namespace heddle::core {
namespace {

using config::MemorySpace;
using config::Partition;

/// The machine's NUMA nodes.
struct Nodes {
  const config::TopologyModule* module = nullptr;  ///< Null if there is no choice of nodes.
  bool high_bandwidth = false;
  bool large_capacity = false;

  /// The space that serves requests for `space`.
  MemorySpace serving(MemorySpace space) const {
    const bool exists = (space == MemorySpace::kHighBandwidth && high_bandwidth) ||
                        (space == MemorySpace::kLargeCapacity && large_capacity);
    return exists ? space : MemorySpace::kDefault;
  }
};

const Nodes& nodes() {
  static constinit sync::Once examined;
  static constinit Nodes found;
  examined.call([] {
    if (!os::has_several_memory_nodes()) return;
    const Result<const config::TopologyModule*> module = config::topology_module();
    if (!module) return os::warn("%s; allocators use ordinary memory", module.error().message.c_str());
    os::between_forks([&] {
      found = {*module, (*module)->has_memory(MemorySpace::kHighBandwidth),
               (*module)->has_memory(MemorySpace::kLargeCapacity)};
    });
  });
  return found;
}

bool needs_placing(const config::AllocatorTraits& traits, std::size_t size) {
  const bool special = traits.space == MemorySpace::kHighBandwidth || traits.space == MemorySpace::kLargeCapacity;
  if (special && nodes().serving(traits.space) != MemorySpace::kDefault) return true;
  // Nothing smaller than a page can be spread, and the heap of a thread is already near it.
  return traits.partition != Partition::kEnvironment && size >= static_cast<std::size_t>(getpagesize()) &&
         nodes().module != nullptr;
}

}  // namespace

bool needs_own_pages(const config::AllocatorTraits& traits, std::size_t size) {
  return traits.pinned || needs_placing(traits, size);
}

void* map_pages(const config::AllocatorTraits& traits, std::size_t size) {
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  if (needs_placing(traits, size))
    nodes().module->place_memory(pages, size, nodes().serving(traits.space), traits.partition);
  if (!traits.pinned || mlock(pages, size) == 0) return pages;
  unmap_pages(pages, size);
  return nullptr;
}

void unmap_pages(void* pages, std::size_t size) { munmap(pages, size); }

}  // namespace heddle::core
