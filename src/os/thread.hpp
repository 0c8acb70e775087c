#pragma once

#include <pthread.h>

#include <cstddef>

#include "base/result.hpp"

namespace heddle::os {

/// Starts a thread that must later be joined or detached.
Result<pthread_t> start_thread(void* (*function)(void*), void* argument, std::size_t stack_size);

}  // namespace heddle::os
