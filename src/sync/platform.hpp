#pragma once

// All that this layer takes from the machine. The model checker puts its own version of this file first on the
// include path, and so runs the real protocols.

#include <sched.h>

#include <atomic>
#include <cstdint>

#include "os/clock.hpp"
#include "os/futex.hpp"
#include "os/processor.hpp"

namespace heddle::sync {

template <typename T>
using Atomic = std::atomic<T>;

/// Data that several threads use, and that a protocol must keep free of races.
template <typename T>
using Plain = T;

using os::futex_wait;
using os::futex_wait_for;
using os::futex_wake_all;
using os::futex_wake_one;
using os::now_ns;
using os::relax_processor;

/// Keeps this thread's earlier stores before its later loads.
inline void full_fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

inline void yield_processor() { sched_yield(); }

}  // namespace heddle::sync
