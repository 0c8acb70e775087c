#pragma once

#include "state.hpp"

namespace heddle::gpu {

enum class Purpose { kSharedVariable, kTask, kLoop, kAllocator };

/// From the device's heap, aligned to 16 bytes. Stops the kernel if there is no room.
void* allocate(size_t size, Purpose purpose);
void release(void* block, size_t size, Purpose purpose);

/// The same, but from the thread's stack in shared memory while that has room. Other threads of the team can reach it.
void* push(size_t size, Purpose purpose);
/// Frees the thread's latest `push`.
void pop(void* block, size_t size, Purpose purpose);

}  // namespace heddle::gpu
