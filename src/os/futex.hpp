#pragma once

#include <atomic>
#include <cstdint>

namespace heddle::os {

/// Sleeps while `word` holds `expected`. It may return for no reason, so callers loop.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected);

/// The same, for `nanoseconds` at most.
void futex_wait_for(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::uint64_t nanoseconds);

/// These do not read `word`, so it may already be freed.
void futex_wake_one(const std::atomic<std::uint32_t>& word);
void futex_wake_all(const std::atomic<std::uint32_t>& word);

}  // namespace heddle::os
