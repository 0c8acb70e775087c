#include "device/isolated/channel.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace heddle::device::isolated {

// All four accesses to the two words are sequentially consistent, so either the ringer sees the sleeper or the sleeper
// sees the ring. They also order the message.

void Doorbell::ring() {
  rings_.fetch_add(1);
  if (has_sleeper_.load()) syscall(SYS_futex, &rings_, FUTEX_WAKE, 1);
}

bool Doorbell::await(std::uint32_t& heard, sync::SpinHistory& history, FunctionRef<bool()> goes_on) {
  constexpr timespec kNap{.tv_nsec = 100'000'000};
  for (sync::Spinner spinner(history); rings_.load() == heard && spinner.pause();) {
  }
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
