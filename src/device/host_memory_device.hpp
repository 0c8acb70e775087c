#pragma once

#include <cstring>

#include "device/device.hpp"
#include "device/host_heap.hpp"

namespace heddle::device {

/// The memory side of a device whose memory is this process's. Copies have happened when their call returns.
/// `Base` is `Device`, or a class between it and the finished device.
template <typename Base = Device>
class HostMemoryDevice : public Base {
 public:
  using Base::Base;

  Result<DeviceAddress> allocate(std::size_t size, MemoryKind /*kind*/) override {
    const void* block = heap_.allocate(size);
    if (block == nullptr) return Error{"the system has no more memory to give"};
    return address_of(block);
  }

  void release(DeviceAddress address, std::size_t size, MemoryKind /*kind*/) override {
    heap_.release(pointer_to(address), size);
  }

  Status copy_to_device(Queue /*queue*/, DeviceAddress destination, const void* source, std::size_t size) override {
    return copy(pointer_to(destination), source, size);
  }
  Status copy_to_host(Queue /*queue*/, void* destination, DeviceAddress source, std::size_t size) override {
    return copy(destination, pointer_to(source), size);
  }
  Status copy_within(Queue /*queue*/, DeviceAddress destination, DeviceAddress source, std::size_t size) override {
    return copy(pointer_to(destination), pointer_to(source), size);
  }

 protected:
  HostHeap& heap() { return heap_; }
  static void* pointer_to(DeviceAddress address) { return reinterpret_cast<void*>(address); }
  static DeviceAddress address_of(const void* pointer) {
    return DeviceAddress{reinterpret_cast<std::uintptr_t>(pointer)};
  }

 private:
  static Status copy(void* destination, const void* source, std::size_t size) {
    std::memmove(destination, source, size);
    return {};
  }

  HostHeap heap_;
};

}  // namespace heddle::device
