#pragma once

#include <execinfo.h>

#include <algorithm>
#include <span>

namespace heddle::os {

/// The return addresses from that of the calling function outwards, as many as fit in `room`.
[[gnu::always_inline]] inline std::span<void*> call_stack(std::span<void*> room) {
  const std::span all = room.first(backtrace(room.data(), static_cast<int>(room.size())));
  // In a program with a sanitizer, the first frame is that of its own `backtrace`.
  return {std::ranges::find(all, __builtin_return_address(0)), all.end()};
}

}  // namespace heddle::os
