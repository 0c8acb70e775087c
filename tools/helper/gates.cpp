#include "helper/gates.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace heddle::helper {
namespace {

using namespace device::isolated;
using device::DeviceAddress;

void* pointer(DeviceAddress address) { return reinterpret_cast<void*>(address); }

bool move(Pages pages, DeviceAddress destination) {
  return pages.begin == destination || mremap(pointer(pages.begin), pages.size, pages.size,
                                              MREMAP_MAYMOVE | MREMAP_FIXED, pointer(destination)) != MAP_FAILED;
}

}  // namespace

Gates::Gates(const Arena& arena) : arena_(arena) {
  if (!arena.has_aliases()) return;
  munmap(pointer(arena.alias(arena.base(), 0)), Arena::kAliases * Arena::kAliasedSize);
  arena.set_open({arena.alias(arena.base(), Arena::kAliases), Arena::kAliasedSize}, true);
}

bool Gates::park(Pages pages) const { return move(pages, arena_.alias(pages.begin, Arena::kAliases)); }

bool Gates::change(const AccessChange& change) {
  const Pages pages = change.pages;
  if (!arena_.is_alias(pages.begin)) return arena_.set_open(pages, change.is_open);
  if (change.is_spare) {
    // The file's own page may be a live block's, at another alias.
    constexpr int kSpare = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    return settle() &&
           (change.is_open ? mmap(pointer(pages.begin), pages.size, PROT_READ | PROT_WRITE, kSpare, -1, 0) != MAP_FAILED
                           : munmap(pointer(pages.begin), pages.size) == 0);
  }
  const std::size_t end = arena_.offset_of(pages.begin) + pages.size;
  if (!change.is_open) return closing_.emplace(end, pages).second;
  if (const auto earlier = closing_.extract(end)) {
    if (earlier.mapped().size == pages.size) return move(earlier.mapped(), pages.begin);
    if (!park(earlier.mapped())) return false;
  }
  return move({arena_.alias(pages.begin, Arena::kAliases), pages.size}, pages.begin);
}

bool Gates::settle() {
  const bool are_parked = std::ranges::all_of(closing_, [&](const auto& entry) { return park(entry.second); });
  closing_.clear();
  return are_parked;
}

}  // namespace heddle::helper
