#include "device/isolated/arena.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/math.hpp"
#include "base/text.hpp"

namespace heddle::device::isolated {
namespace {

constexpr std::size_t kPlanes = 1 + Arena::kNotePlanes;

}  // namespace

std::size_t Pages::size_of_one() { return static_cast<std::size_t>(getpagesize()); }

Pages Pages::around(DeviceAddress address, std::size_t size) {
  const std::size_t offset = static_cast<std::uintptr_t>(address) % size_of_one();
  return {address + -static_cast<std::ptrdiff_t>(offset), align_up(offset + size, size_of_one())};
}

Result<std::unique_ptr<Arena>> Arena::create(DeviceAddress base, std::size_t size) {
  const int descriptor = memfd_create("heddle-device-memory", MFD_CLOEXEC);
  if (descriptor >= 0 && ftruncate(descriptor, static_cast<off_t>(size * kPlanes)) == 0)
    return join(descriptor, base, size);
  Error error{format("cannot create the device's memory: %s", std::strerror(errno))};
  if (descriptor >= 0) close(descriptor);
  return error;
}

Result<std::unique_ptr<Arena>> Arena::join(int descriptor, DeviceAddress base, std::size_t size) {
  void* const wanted = reinterpret_cast<void*>(base);
  void* const own = mmap(wanted, size, PROT_NONE, MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, descriptor, 0);
  void* const view =
      own == wanted ? mmap(nullptr, size * kPlanes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0)
                    : MAP_FAILED;
  if (view == MAP_FAILED) {
    Error error{
        format("cannot reserve %zu GiB of addresses at %p for the device's memory: %s\n  hint: lift any limit "
               "on virtual memory (ulimit -v)",
               size >> 30, wanted, std::strerror(errno))};
    if (own != MAP_FAILED) munmap(own, size);
    close(descriptor);
    return error;
  }
  // A core dump would touch every page.
  madvise(own, size, MADV_DONTDUMP);
  madvise(view, size * kPlanes, MADV_DONTDUMP);
  return std::unique_ptr<Arena>(new Arena(descriptor, base, size, static_cast<std::byte*>(view)));
}

Arena::~Arena() {
  munmap(reinterpret_cast<void*>(base_), size_);
  munmap(view_, size_ * kPlanes);
  close(descriptor_);
}

bool Arena::set_open(Pages pages, bool is_open) const {
  return mprotect(reinterpret_cast<void*>(pages.begin), pages.size, is_open ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

void Arena::discard(Pages pages) const {
  for (std::size_t plane = 0; plane < kPlanes; ++plane)
    madvise(view(pages.begin) + plane * size_, pages.size, MADV_REMOVE);
}

}  // namespace heddle::device::isolated
