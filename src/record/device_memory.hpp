#pragma once

#include "base/function_ref.hpp"
#include "device/device.hpp"
#include "record/problem.hpp"
#include "record/range.hpp"

namespace heddle::record {

/// For a device in this process: whether its addresses are the process's own.
inline bool has_host_memory(const device::Device& device) { return device.describe().kind != "cuda"; }

/// Runs `operation` on a queue of its own, and waits for it.
inline Status run_now(device::Device& device, FunctionRef<Status(device::Queue)> operation) {
  const Result<device::Queue> queue = device.open_queue();
  if (!queue) return queue.error();
  Status started = operation(*queue);
  Status finished = device.finish(*queue);
  return started ? std::move(finished) : std::move(started);
}

inline void download(device::Device& device, std::uint64_t address, std::span<std::byte> bytes) {
  require(run_now(device, [&](device::Queue queue) {
    return device.copy_to_host(queue, bytes.data(), device::DeviceAddress{address}, bytes.size());
  }));
}

}  // namespace heddle::record
