#pragma once

#include <cstdint>

namespace heddle::core {

class Family;
class Thread;

inline constexpr std::int64_t kSmallestQuota = 8192;

/// Bounds the memory of a task that makes children faster than they complete. Over its quota, it helps or waits until
/// half of them are done.
///
/// But the children may be waiting for something that their parent does only later. So when none makes progress, the
/// quota doubles: soon if events may be what holds them up, and otherwise after a time that grows each time.
void throttle(Thread& thread, Family& family);

}  // namespace heddle::core
