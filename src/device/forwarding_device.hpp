#pragma once

#include "device/device.hpp"

namespace heddle::device {

/// Passes every call on to another device. A wrapper overrides those that it cares about.
class ForwardingDevice : public Device {
 public:
  explicit ForwardingDevice(Device& inner) : inner_(inner) {}

  Description describe() const override { return inner_.describe(); }

  Status accepts(const Image& image) const override { return inner_.accepts(image); }
  Result<Program> load(const Image& image, int device_number) override { return inner_.load(image, device_number); }
  void unload(Program program) override { inner_.unload(program); }
  Result<Kernel> find_kernel(Program program, const char* name) override { return inner_.find_kernel(program, name); }
  Result<Global> find_global(Program program, const char* name) override { return inner_.find_global(program, name); }

  Result<DeviceAddress> allocate(std::size_t size, MemoryKind kind) override { return inner_.allocate(size, kind); }
  void release(DeviceAddress address, std::size_t size, MemoryKind kind) override {
    inner_.release(address, size, kind);
  }
  Status map_at(DeviceAddress address, std::size_t size) override { return inner_.map_at(address, size); }

  Result<Queue> open_queue() override { return inner_.open_queue(); }
  Status copy_to_device(Queue queue, DeviceAddress destination, const void* source, std::size_t size) override {
    return inner_.copy_to_device(queue, destination, source, size);
  }
  Status copy_to_host(Queue queue, void* destination, DeviceAddress source, std::size_t size) override {
    return inner_.copy_to_host(queue, destination, source, size);
  }
  Status copy_within(Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) override {
    return inner_.copy_within(queue, destination, source, size);
  }
  Status launch(Queue queue, const Launch& launch) override { return inner_.launch(queue, launch); }
  Status finish(Queue queue) override { return inner_.finish(queue); }

  NativeHandles native_handles(Queue queue) override { return inner_.native_handles(queue); }
  Status wait_for_native_work(Queue queue) override { return inner_.wait_for_native_work(queue); }

 protected:
  Device& inner() const { return inner_; }

 private:
  Device& inner_;
};

}  // namespace heddle::device
