#include "device/emu/stacks.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/compiler.hpp"

namespace heddle::device::emu {
namespace {

constexpr std::size_t kLibraryBytes = std::size_t{128} << 10;

/// The lanes of a warp take turns, so their stacks start at offsets that fall in different cache sets.
constexpr std::size_t kColourStep = 5 * kCacheLine;
constexpr std::size_t kColourRange = std::size_t{68} << 10;

constexpr std::size_t kBelowLimit = kMaxStackBytes + kLibraryBytes;
constexpr std::size_t kMappingBytes = kBelowLimit + kMaxStackBytes + kColourRange;

}  // namespace

Stacks::~Stacks() {
  for (std::byte* mapping : mappings_) munmap(mapping, kMappingBytes);
}

void Stacks::give_back_all() {
  free_.clear();
  for (std::size_t index = 0; index < mappings_.size(); ++index) free_.push_back(limit_of(index));
}

bool Stacks::contain(std::uintptr_t address) const {
  return address >= lowest_ && std::ranges::any_of(mappings_, [&](const std::byte* mapping) {
           return address - reinterpret_cast<std::uintptr_t>(mapping) < kMappingBytes;
         });
}

std::byte* Stacks::map_another() {
  void* const mapping = mmap(nullptr, kMappingBytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  // Neighbouring mappings merge, and huge pages would then make every byte resident.
  madvise(mapping, kMappingBytes, MADV_NOHUGEPAGE);
  lowest_ = std::min(lowest_, reinterpret_cast<std::uintptr_t>(mapping));
  mappings_.push_back(static_cast<std::byte*>(mapping));
  return limit_of(mappings_.size() - 1);
}

std::byte* Stacks::limit_of(std::size_t index) const {
  return mappings_[index] + kBelowLimit + index * kColourStep % kColourRange;
}

}  // namespace heddle::device::emu
