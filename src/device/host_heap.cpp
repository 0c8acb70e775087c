#include "device/host_heap.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "base/compiler.hpp"
#include "base/math.hpp"

namespace heddle::device {
namespace {

constexpr std::size_t kLarge = std::size_t{128} << 10;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kMostSpares = 16;

/// Whole huge pages for all but the smallest, because the kernel aligns such mappings to them.
std::size_t length_for(std::size_t size) { return align_up(size, size < kHugePage ? kLarge : kHugePage); }

/// malloc and a byte that says how far the block was moved: aligned_alloc is several times slower.
void* allocate_small(std::size_t size) {
  auto* start = static_cast<unsigned char*>(std::malloc(size + kCacheLine));
  if (start == nullptr) return nullptr;
  const std::size_t shift = kCacheLine - reinterpret_cast<std::uintptr_t>(start) % kCacheLine;
  start[shift - 1] = static_cast<unsigned char>(shift);
  return start + shift;
}

void release_small(void* block) {
  auto* bytes = static_cast<unsigned char*>(block);
  std::free(bytes - bytes[-1]);
}

void* map_pages(std::size_t length) {
  void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  if (length >= kHugePage) madvise(pages, length, MADV_HUGEPAGE);
  return pages;
}

}  // namespace

std::uint64_t physical_memory_bytes() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

void* HostHeap::allocate(std::size_t size) { return size < kLarge ? allocate_small(size) : allocate_large(size); }

void HostHeap::release(void* block, std::size_t size) {
  if (size < kLarge) return release_small(block);
  release_large({static_cast<std::byte*>(block), length_for(size)});
}

void* HostHeap::allocate_large(std::size_t size) {
  if (size > PTRDIFF_MAX) return nullptr;
  const std::size_t length = length_for(size);
  const std::lock_guard guard(mutex_);
  // The newest is the likeliest to be in a cache.
  const auto spare =
      std::find_if(spares_.rbegin(), spares_.rend(), [&](Pages pages) { return pages.size() == length; });
  if (spare != spares_.rend()) {
    void* block = spare->data();
    spares_.erase(std::next(spare).base());
    spare_bytes_ -= length;
    return block;
  }
  // Spares give way to new blocks, so that they never raise the process's peak.
  shrink_spares_to(kMostSpares, spare_bytes_ - std::min<std::uint64_t>(spare_bytes_, length));
  return map_pages(length);
}

void HostHeap::release_large(Pages pages) {
  const std::lock_guard guard(mutex_);
  spares_.push_back(pages);
  spare_bytes_ += pages.size();
  shrink_spares_to(kMostSpares, most_spare_bytes_);
}

void HostHeap::shrink_spares_to(std::size_t count, std::uint64_t bytes) {
  while (spares_.size() > count || spare_bytes_ > bytes) {
    munmap(spares_.front().data(), spares_.front().size());
    spare_bytes_ -= spares_.front().size();
    spares_.erase(spares_.begin());
  }
}

}  // namespace heddle::device
