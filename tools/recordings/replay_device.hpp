#pragma once

#include <map>
#include <memory>
#include <string>

#include "offload/wrapper.hpp"
#include "recordings/request.hpp"

namespace heddle::recordings {

/// Stands in for one of a recording's devices. Cpu code runs in a process of its own, where a kernel's fault is an
/// error like any other, and none of this program's memory is in its reach.
class ReplayDevice {
 public:
  /// Of the kind that --device names, or else of the one that ran `launch` if this machine has it, or else any that
  /// can run `image`. `kernel` is where --debug stops.
  ReplayDevice(const Request& request, const Launch& launch, const device::Image& image, const std::string& kernel);

  device::Device& device() const { return *device_; }

  /// Gives a block memory: at its recorded address, unless the device chose that or the checker wants guards round it.
  std::uint64_t place(const Region& block);
  /// Takes back all that is not at its recorded address.
  void release_blocks();

  Status write(device::Queue queue, std::uint64_t address, ByteView bytes);
  Status launch(const device::Launch& launch, const std::string& kernel);

 private:
  struct MovedBlock {
    std::uint64_t size;
    /// The checker expects a mapping to have an original on the host.
    Bytes host_storage;
    std::byte* original = nullptr;
  };

  void provide(Range range);
  device::DeviceAddress map_for_checker(const Region& block, MovedBlock& moved);
  Status open(const Request& request, const std::string& kind, int number, const device::Image& image,
              const std::string& kernel);

  std::unique_ptr<device::Device> isolated_;
  device::Device* device_ = nullptr;
  offload::Wrapper* checker_ = nullptr;
  RangeSet provided_;
  std::map<std::uint64_t, MovedBlock> moved_;
};

}  // namespace heddle::recordings
