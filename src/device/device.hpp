#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/result.hpp"

namespace heddle::config {
struct Settings;
}

/// The one interface between offloading and whatever runs kernels. It knows nothing of OpenMP, and stays narrow so
/// that a checker or a recorder can wrap a whole device. Every method may be called from any thread.
namespace heddle::device {

/// An address in a device's memory. The host must not dereference it.
enum class DeviceAddress : std::uintptr_t { kNull = 0 };

constexpr DeviceAddress operator+(DeviceAddress address, std::ptrdiff_t offset) {
  return DeviceAddress{static_cast<std::uintptr_t>(address) + static_cast<std::uintptr_t>(offset)};
}

enum class MemoryKind : std::uint8_t {
  kDevice,  ///< Only the device can use it.
  kHost,    ///< Pinned host memory that the device can reach.
  kShared,  ///< Migrates between both.
};

/// Device code as the compiler embedded it: an ELF file or LLVM bitcode. The bytes outlive the program made of them.
struct Image {
  std::span<const std::byte> bytes;
  std::string_view triple;        ///< Such as "nvptx64-nvidia-cuda". Empty when the image does not say.
  std::string_view architecture;  ///< Such as "sm_90". May be empty.
};

/// Handles that only the device which gave them out understands.
enum class Program : std::uintptr_t {};
enum class Kernel : std::uintptr_t {};
enum class Queue : std::uintptr_t {};

struct Global {
  DeviceAddress address;
  std::size_t size;
};

/// A zero leaves the choice to the device.
struct Launch {
  Kernel kernel;
  std::span<void* const> arguments;  ///< The program's own, by value. The device adds the hidden launch environment.
  std::uint32_t teams = 0;
  std::uint32_t thread_limit = 0;
  std::uint64_t trip_count = 0;  ///< Of the kernel's outermost loop.
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t* granted_teams = nullptr;  ///< If not null, a device that knows how many teams it starts says so here.
};

struct Description {
  std::string_view kind;  ///< "cpu", "emu" or "cuda".
  std::string_view name;
  std::uint64_t memory_bytes;
  std::uint32_t processors;
  bool reaches_host_memory;  ///< Kernels can use any host address.
  std::string_view uid;      ///< Names the hardware whatever its number, as a UUID does. May be empty.
};

/// How the vendor's own runtime knows a device and a queue, for programs that call it too. Null where there is none.
struct NativeHandles {
  void* device = nullptr;
  void* context = nullptr;
  void* stream = nullptr;
};

class AccessWatcher;

class Device {
 public:
  virtual ~Device() = default;

  virtual Description describe() const = 0;

  /// Fails with the reason if this device cannot run the image.
  virtual Status accepts(const Image& image) const = 0;
  /// Runs the image's constructors. `device_number` is what its kernels are to report as their device.
  virtual Result<Program> load(const Image& image, int device_number) = 0;
  /// Runs the image's destructors.
  virtual void unload(Program program) = 0;
  virtual Result<Kernel> find_kernel(Program program, const char* name) = 0;
  virtual Result<Global> find_global(Program program, const char* name) = 0;

  /// Aligned to 64 bytes at least.
  virtual Result<DeviceAddress> allocate(std::size_t size, MemoryKind kind) = 0;
  /// `size` and `kind` are those that it was allocated with. No unfinished operation may still use it.
  virtual void release(DeviceAddress address, std::size_t size, MemoryKind kind) = 0;
  /// Makes this range, whose ends are multiples of 2 MiB, device memory for good. The caller parcels it out.
  virtual Status map_at(DeviceAddress /*address*/, std::size_t /*size*/) {
    return Error{"it cannot put memory at a chosen address"};
  }

  /// Operations on one queue happen in order, and have happened once `finish` returns. One thread uses a queue at a
  /// time. Queues are pooled, so opening one is cheap.
  virtual Result<Queue> open_queue() = 0;
  /// `source` may be reused as soon as this returns.
  virtual Status copy_to_device(Queue queue, DeviceAddress destination, const void* source, std::size_t size) = 0;
  /// `destination` holds the data only after `finish`.
  virtual Status copy_to_host(Queue queue, void* destination, DeviceAddress source, std::size_t size) = 0;
  virtual Status copy_within(Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) = 0;
  virtual Status launch(Queue queue, const Launch& launch) = 0;
  /// Waits for the queue's operations and gives the queue back.
  virtual Status finish(Queue queue) = 0;
  /// Before a copy or launch that `finish` follows. A device with a clock of its own then stores how long that took.
  /// Wrappers add work of their own, and so do not pass this on.
  virtual void measure(Queue /*queue*/, std::uint64_t& /*nanoseconds*/) {}

  /// Before the first `load`. A device that compiles its kernels can then show their accesses to `watcher`.
  virtual void watch(AccessWatcher& /*watcher*/) {}

  /// The program may then put work of its own on the queue.
  virtual NativeHandles native_handles(Queue /*queue*/) { return {}; }
  /// Waits for that work, and keeps the queue open.
  virtual Status wait_for_native_work(Queue /*queue*/) { return {}; }
};

/// What a device module exports as `heddle_open_devices`. The devices live until the process ends. A failure says why
/// this machine has none.
using OpenDevices = void (*)(const config::Settings& settings, Result<std::span<Device* const>>* devices);

}  // namespace heddle::device
