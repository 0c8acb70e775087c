#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "debug/source.hpp"
#include "device/device.hpp"
#include "device/isolated/guarded_heap.hpp"
#include "device/isolated/helper_process.hpp"

namespace heddle::device::isolated {

/// The cpu device in a process of its own, so that host addresses fault in kernels and device addresses on the host.
/// It runs one kernel at a time, and every operation has happened when its call returns. It needs no runtime in this
/// process. Once a fault has ended a kernel, its memory can still be read, and nothing more can run.
class IsolatedDevice final : public Device {
 public:
  /// Is called while the thread that faulted waits. True lets it try again. Otherwise the operation fails.
  /// Of this device it may use the arena, the heap and `locate`.
  using FaultHandler = std::function<bool(const Fault&)>;

  static Result<std::unique_ptr<IsolatedDevice>> start(const Options& options);

  const Arena& arena() const { return *arena_; }
  GuardedHeap& heap() { return heap_; }

  /// Before the first `load`.
  void on_fault(FaultHandler handler) { on_fault_ = std::move(handler); }

  /// For an address in the helper's code or variables.
  debug::Place locate(std::uintptr_t address) const;

  Description describe() const override;
  Status accepts(const Image& image) const override;
  Result<Program> load(const Image& image, int device_number) override;
  void unload(Program program) override;
  Result<Kernel> find_kernel(Program program, const char* name) override;
  Result<Global> find_global(Program program, const char* name) override;
  Result<DeviceAddress> allocate(std::size_t size, MemoryKind kind) override;
  void release(DeviceAddress address, std::size_t size, MemoryKind kind) override;
  /// Within the arena, and in place of `allocate`.
  Status map_at(DeviceAddress address, std::size_t size) override;
  Result<Queue> open_queue() override { return Queue{}; }
  Status copy_to_device(Queue queue, DeviceAddress destination, const void* source, std::size_t size) override;
  Status copy_to_host(Queue queue, void* destination, DeviceAddress source, std::size_t size) override;
  Status copy_within(Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) override;
  Status launch(Queue queue, const Launch& launch) override;
  Status finish(Queue /*queue*/) override { return {}; }

 private:
  IsolatedDevice(std::unique_ptr<Arena> arena, std::unique_ptr<HelperProcess> helper);

  // All under `turn_`.
  Status ask(Operation operation, std::uintptr_t subject, std::span<const std::byte> bytes);
  bool send(Operation operation);
  Error give_up(const Fault& fault);

  void add_change(const AccessChange& change);
  void send_changes_ahead();
  Result<Global> find(Operation operation, Program program, const char* name);

  const std::unique_ptr<Arena> arena_;
  const std::unique_ptr<HelperProcess> helper_;
  GuardedHeap heap_;
  FaultHandler on_fault_;

  std::mutex turn_;
  std::optional<Error> ruin_;

  mutable std::mutex lists_;  ///< Never held while a kernel runs.
  std::vector<AccessChange> changes_;
  std::vector<LoadedObject> objects_;
};

}  // namespace heddle::device::isolated
