#pragma once

#include <cstddef>
#include <utility>

#include "base/compiler.hpp"
#include "device/device.hpp"
#include "events/target.hpp"
#include "offload/address.hpp"
#include "offload/source.hpp"

namespace heddle::offload {

class Wrapper;

/// A device as the program knows it.
struct NumberedDevice {
  device::Device& device;
  int number;
  Wrapper* wrapper = nullptr;  ///< `device` itself, if it is one.
};

/// "device 0 (cuda)".
std::string describe(NumberedDevice device);

/// The operations of one construct or routine on a device, in order. A failure ends the program: the data is then in
/// no state that the program could go on from.
class Stream {
 public:
  Stream(NumberedDevice device, Site site) : device_(device), site_(site) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { finish(); }

  Site site() const { return site_; }
  int device_number() const { return device_.number; }

  void copy_to_device(device::DeviceAddress destination, const void* source, std::size_t size) {
    copy({source}, on_device(destination), size,
         [&] { check(device_.device.copy_to_device(queue(), destination, source, size), "copy to"); });
  }
  /// `destination` holds the data only after `finish`.
  void copy_to_host(void* destination, device::DeviceAddress source, std::size_t size) {
    copy(on_device(source), {destination}, size,
         [&] { check(device_.device.copy_to_host(queue(), destination, source, size), "copy from"); });
  }
  void copy_within(device::DeviceAddress destination, device::DeviceAddress source, std::size_t size) {
    copy(on_device(source), on_device(destination), size,
         [&] { check(device_.device.copy_within(queue(), destination, source, size), "copy within"); });
  }
  void launch(device::Launch launch) {
    events::observe(events::KernelLaunch{launch.teams}, [&](events::KernelLaunch* observed) {
      if (observed != nullptr) {
        launch.granted_teams = &observed->granted_teams;
        device_.device.measure(queue(), observed->device_ns);
      }
      check(device_.device.launch(queue(), launch), "run a kernel on");
      if (observed != nullptr) finish();
    });
  }

  /// From now on the program may put work of its own on this stream.
  device::NativeHandles native_handles() { return device_.device.native_handles(queue()); }
  void wait_for_native_work() {
    check(device_.device.wait_for_native_work(queue()), "finish the program's own work on");
  }

  /// Waits for all operations so far. More may follow.
  void finish() {
    if (std::exchange(is_open_, false)) check(device_.device.finish(queue_), "finish the work on");
  }

 private:
  events::Storage on_device(device::DeviceAddress address) const { return {to_pointer(address), device_.number}; }

  /// A tool hears of an operation's end only when the device has finished it.
  HEDDLE_INLINE void copy(events::Storage source, events::Storage destination, std::size_t size, const auto& start) {
    const events::DataOperation operation{events::DataOperation::Kind::kCopy, source, destination, size};
    events::observe(operation, [&](events::DataOperation* observed) {
      if (observed != nullptr) device_.device.measure(queue(), observed->device_ns);
      start();
      if (observed != nullptr) finish();
    });
  }

  device::Queue queue() {
    if (!std::exchange(is_open_, true)) {
      const Result<device::Queue> opened = device_.device.open_queue();
      if (!opened) fail(opened.error(), "start work on");
      queue_ = *opened;
    }
    return queue_;
  }

  void check(const Status& status, const char* action) const {
    if (!status) fail(status.error(), action);
  }
  [[noreturn]] HEDDLE_COLD void fail(const Error& error, const char* action) const;

  NumberedDevice device_;
  Site site_;
  device::Queue queue_{};
  bool is_open_ = false;
};

}  // namespace heddle::offload
