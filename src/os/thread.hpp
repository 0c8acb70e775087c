#pragma once

#include <pthread.h>

#include <cstddef>

#include "base/result.hpp"

namespace heddle::os {

/// What the loaded objects' thread-local variables need. glibc takes that out of a new thread's stack.
std::size_t thread_local_bytes();

/// Starts a thread that must later be joined or detached.
Result<pthread_t> start_thread(void* (*function)(void*), void* argument, std::size_t stack_size);

/// Moves a thread that this one has just started to the processor that is `distance` after its own, among those that
/// it may use, without binding it there. Linux may otherwise leave both on one processor for tens of milliseconds.
void move_away(pthread_t thread, unsigned distance);

}  // namespace heddle::os
