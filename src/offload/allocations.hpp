#pragma once

#include <cstddef>

#include "base/compiler.hpp"
#include "device/device.hpp"
#include "offload/target.hpp"
#include "offload/wrapper.hpp"

/// Memory that the program allocates and frees by itself. A null target is the host.
namespace heddle::offload {

/// Null if `size` is 0, or if there is not enough memory.
void* allocate(Target* target, std::size_t size, device::MemoryKind kind, Call call);

/// Comes before `release`. False if a wrapper has reported the free as a mistake, and it is to be ignored.
bool may_release(Target* target, void* pointer, device::MemoryKind kind, Call call);

/// Ends the program unless `pointer` is a live block of that kind on that target.
void release(Target* target, void* pointer, device::MemoryKind kind, Call call);

/// Whether kernels on `target` may use this storage as it is, with no mapping.
bool is_accessible(Target& target, const void* pointer, std::size_t size);

}  // namespace heddle::offload
