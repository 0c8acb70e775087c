#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "config/settings.hpp"
#include "device/device.hpp"
#include "device/gpu/abi.hpp"
#include "device/gpu/launch_shape.hpp"

namespace heddle::device::gpu {

/// The host's half of the device runtime, for any device that runs NVPTX code: launch shapes and environments,
/// reduction buffers, constructors, traces and failure reports. A subclass moves bytes and starts grids.
///
/// Its `MemoryKind::kHost` memory must have the same address on both sides.
class GpuDevice : public Device {
 public:
  Result<Program> load(const Image& image, int device_number) final;
  void unload(Program program) final;
  Result<Kernel> find_kernel(Program program, const char* name) final;
  Result<Queue> open_queue() final;
  Status launch(Queue queue, const Launch& launch) final;
  Status finish(Queue queue) final;

 protected:
  struct Function {
    void* handle;
    KernelLimits limits;
  };

  /// What a `Queue` points to. A subclass may extend it. Streams are kept for reuse until the process ends.
  class Stream {
   public:
    virtual ~Stream() = default;
    /// When it is idle, and about to be kept for another queue.
    virtual void close() {}

   private:
    friend GpuDevice;
    DeviceAddress environment_address_ = DeviceAddress::kNull;
    LaunchEnvironment environment_{};  ///< What the device's copy holds.
    DeviceAddress reduction_buffer_ = DeviceAddress::kNull;
    std::size_t reduction_bytes_ = 0;
    TraceBuffer* trace_ = nullptr;
    std::vector<void*> arguments_;
  };

  /// `settings` outlives the device. `device_count` is what kernels get from omp_get_num_devices.
  GpuDevice(const config::Settings& settings, int device_count)
      : settings_(settings.gpu), device_count_(device_count), cancellation_(settings.cancellation) {}

  const config::GpuSettings& settings() const { return settings_; }
  static Stream& stream_of(Queue queue) { return *reinterpret_cast<Stream*>(queue); }
  /// Runs `operation` on a queue of its own, and waits for it.
  Status run_now(FunctionRef<Status(Queue)> operation);

  virtual Result<Program> load_code(const Image& image) = 0;
  virtual void unload_code(Program program) = 0;
  virtual Result<Function> find_function(Program program, const char* name) = 0;
  virtual Result<std::unique_ptr<Stream>> make_stream() { return std::make_unique<Stream>(); }
  /// `arguments` are by value, with the hidden one first. Constructors and destructors have none.
  virtual Status start(Stream& stream, void* function, const Shape& shape, std::span<void* const> arguments) = 0;
  /// Waits for all that is on the stream.
  virtual Status wait(Stream& stream) = 0;

 private:
  struct KernelRecord {
    std::string name;
    Function function;
    KernelEnvironment environment;
    bool traced;
  };

  /// Each field is atomic alone, which is enough for a report.
  struct RecentLaunch {
    std::atomic<const KernelRecord*> kernel;
    std::atomic<std::uint32_t> teams;
    std::atomic<std::uint32_t> threads;
  };

  Status write_environment(Program program, int device_number, std::uint32_t instrumentation);
  Status run_if_present(Program program, const char* name);
  Status prepare_environment(Queue queue, const KernelRecord& kernel, const Shape& shape);
  Status start_traced(Stream& stream, const KernelRecord& kernel, const Shape& shape);
  void remember(const KernelRecord& kernel, const Shape& shape);
  Error explain(const Error& error) const;

  const config::GpuSettings& settings_;
  const int device_count_;
  const bool cancellation_;

  std::mutex mutex_;  ///< Guards the next two, and setting `failure_`.
  std::deque<KernelRecord> kernels_;
  std::vector<std::unique_ptr<Stream>> idle_streams_;
  std::atomic<Failure*> failure_ = nullptr;

  std::array<RecentLaunch, 4> recent_{};
  std::atomic<std::uint64_t> launches_ = 0;
};

}  // namespace heddle::device::gpu
