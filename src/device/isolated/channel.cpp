#include "device/isolated/channel.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "os/clock.hpp"
#include "os/processor.hpp"

namespace heddle::device::isolated {

// All four accesses to the two words are sequentially consistent, so either the ringer sees the sleeper or the sleeper
// sees the ring. They also order the message.

void Doorbell::ring() {
  rings_.fetch_add(1);
  if (has_sleeper_.load()) syscall(SYS_futex, &rings_, FUTEX_WAKE, 1);
}

void Doorbell::poll(std::uint32_t heard, std::uint64_t nanoseconds) const {
  // Few, as the other side may be waiting for this very processor.
  constexpr int kPollsBetweenYields = 16;
  const std::uint64_t deadline = os::now_ns() + nanoseconds;
  do {
    for (int count = 0; count < kPollsBetweenYields; ++count) {
      if (rings_.load() != heard) return;
      os::relax_processor();
    }
    sched_yield();
  } while (os::now_ns() < deadline);
}

bool Doorbell::await(std::uint32_t& heard, FunctionRef<bool()> goes_on) {
  constexpr timespec kNap{.tv_nsec = 100'000'000};
  if (rings_.load() == heard) {
    const int programs_errno = errno;
    has_sleeper_.store(true);
    do {
      syscall(SYS_futex, &rings_, FUTEX_WAIT, heard, &kNap);
    } while (rings_.load() == heard && goes_on());
    has_sleeper_.store(false);
    errno = programs_errno;
    if (rings_.load() == heard) return false;
  }
  ++heard;
  return true;
}

}  // namespace heddle::device::isolated
