#include "os/futex.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

namespace heddle::os {
namespace {

void futex(const std::atomic<std::uint32_t>& word, int operation, std::uint32_t value, const timespec* timeout) {
  const int programs_errno = errno;
  syscall(SYS_futex, &word, operation, value, timeout);
  errno = programs_errno;
}

}  // namespace

void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected) {
  futex(word, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

void futex_wait_for(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::uint64_t nanoseconds) {
  constexpr std::uint64_t kPerSecond = 1'000'000'000;
  const timespec timeout{static_cast<time_t>(nanoseconds / kPerSecond), static_cast<long>(nanoseconds % kPerSecond)};
  futex(word, FUTEX_WAIT_PRIVATE, expected, &timeout);
}

void futex_wake_one(const std::atomic<std::uint32_t>& word) { futex(word, FUTEX_WAKE_PRIVATE, 1, nullptr); }
void futex_wake_all(const std::atomic<std::uint32_t>& word) { futex(word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr); }

}  // namespace heddle::os
