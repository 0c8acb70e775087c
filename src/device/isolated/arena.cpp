#include "device/isolated/arena.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/math.hpp"
#include "base/text.hpp"

namespace heddle::device::isolated {
namespace {

constexpr std::size_t kPlanes = 1 + Arena::kNotePlanes;

/// Null if that fails.
std::byte* map_file(void* place, std::size_t size, int protection, int flags, int descriptor, std::size_t offset) {
  void* const memory =
      mmap(place, size, protection, MAP_SHARED | MAP_NORESERVE | flags, descriptor, static_cast<off_t>(offset));
  if (memory == MAP_FAILED) return nullptr;
  // A core dump would touch every page.
  madvise(memory, size, MADV_DONTDUMP);
  return static_cast<std::byte*>(memory);
}

}  // namespace

std::size_t Pages::size_of_one() { return static_cast<std::size_t>(getpagesize()); }

Pages Pages::around(DeviceAddress address, std::size_t size) {
  const std::size_t offset = static_cast<std::uintptr_t>(address) % size_of_one();
  return {address + -static_cast<std::ptrdiff_t>(offset), align_up(offset + size, size_of_one())};
}

Result<std::unique_ptr<Arena>> Arena::create(DeviceAddress base, std::size_t size, bool has_aliases) {
  // Going past this limit would end the process with no word of why.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size * kPlanes)
    return Error{
        "the device's memory is a sparse file, which is larger than files may be\n  hint: lift that limit (ulimit -f "
        "unlimited)"};
  const int descriptor = memfd_create("heddle-device-memory", MFD_CLOEXEC);
  if (descriptor >= 0 && ftruncate(descriptor, static_cast<off_t>(size * kPlanes)) == 0)
    return join(descriptor, base, size, has_aliases);
  Error error{format("cannot create the device's memory: %s", std::strerror(errno))};
  if (descriptor >= 0) close(descriptor);
  return error;
}

Result<std::unique_ptr<Arena>> Arena::join(int descriptor, DeviceAddress base, std::size_t size, bool has_aliases) {
  std::unique_ptr<Arena> arena(new Arena(descriptor, base, size, size + (has_aliases ? kAliasesSpan : 0)));
  void* const wanted = reinterpret_cast<void*>(base);
  arena->own_ = arena->map_span(wanted, std::nullopt, PROT_NONE);
  if (arena->own_ == wanted) arena->view_ = map_file(nullptr, size * kPlanes, PROT_READ | PROT_WRITE, 0, descriptor, 0);
  if (arena->view_ != nullptr) return arena;
  return Error{
      format("cannot reserve %zu GiB of addresses for the device's memory at %p: %s\n  hint: lift any limit on virtual "
             "memory (ulimit -v), and build without ThreadSanitizer",
             (arena->span_ + size * kPlanes) >> 30, wanted, std::strerror(errno))};
}

Arena::~Arena() {
  if (own_ != nullptr) munmap(own_, span_);
  if (view_ != nullptr) munmap(view_, size_ * kPlanes);
  close(descriptor_);
}

std::byte* Arena::map_span(void* place, std::optional<std::size_t> plane, int protection) const {
  const std::size_t start = plane ? (*plane + 1) * size_ : 0;
  std::byte* const all =
      map_file(place, span_, protection, place != nullptr ? MAP_FIXED_NOREPLACE : 0, descriptor_, start);
  for (std::size_t done = size_; done < span_ && all != nullptr; done += kAliasedSize) {
    if (map_file(all + done, kAliasedSize, protection, MAP_FIXED, descriptor_, start) == nullptr) return nullptr;
  }
  return all;
}

bool Arena::set_open(Pages pages, bool is_open) const {
  return mprotect(reinterpret_cast<void*>(pages.begin), pages.size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

void Arena::discard(Pages pages) const {
  for (std::size_t plane = 0; plane < kPlanes; ++plane)
    madvise(view(pages.begin) + plane * size_, pages.size, MADV_REMOVE);
}

}  // namespace heddle::device::isolated
