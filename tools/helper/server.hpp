#pragma once

#include <mutex>
#include <vector>

#include "device/device.hpp"
#include "device/isolated/channel.hpp"
#include "helper/gates.hpp"

namespace heddle::helper {

/// The helper's end of the channel.
class Server {
 public:
  Server(device::isolated::Channel& channel, const device::isolated::Arena& arena, device::Device& device)
      : channel_(channel), gates_(arena), device_(device) {}

  [[noreturn]] void serve();

  /// From any thread of a kernel. Returns if the thread is to try again.
  void report(const device::Fault& fault);

 private:
  void reply();
  device::isolated::Operation listen();
  Status perform(device::isolated::Operation operation);
  Status copy_outside_arena(bool is_read);
  void list_objects();

  device::isolated::Channel& channel_;
  Gates gates_;
  device::Device& device_;
  std::mutex speaker_;  ///< A kernel's threads fault independently.
  std::uint32_t requests_ = 0;
  std::vector<std::byte> image_;
};

}  // namespace heddle::helper
