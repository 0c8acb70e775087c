#pragma once

#include <memory>
#include <optional>

#include "check/diagnosis.hpp"
#include "check/freshness.hpp"
#include "check/session.hpp"
#include "device/access_watcher.hpp"
#include "device/isolated/isolated_device.hpp"
#include "offload/wrapper.hpp"

namespace heddle::check {

using device::DeviceAddress;

/// A device whose blocks are guarded and remembered, and whose faults become findings. checker.cpp follows the blocks,
/// transfers.cpp the copies, and kernel_faults.cpp what kernels do.
class Checker final : public offload::Wrapper, device::AccessWatcher {
 public:
  static Result<Checker*> create(Session& session, const offload::WrapRequest& request);

  int number() const { return number_; }
  /// Null unless accesses are instrumented.
  Freshness* freshness() { return freshness_.get(); }
  bool owns(std::uintptr_t address) const { return arena_ != nullptr && arena_->contains(DeviceAddress{address}); }
  /// For a stack of a kernel's.
  std::vector<debug::Frame> kernel_frames(std::span<const std::uintptr_t> stack) const;

  // These three are called under the session's lock.

  /// A fault in a kernel, in whichever process. Returns only if the thread is to try again.
  void on_kernel_fault(const device::Fault& fault);
  /// A host thread's fault at an address that this device owns. The same.
  void on_host_fault(const device::Fault& fault);
  void check_canaries(const Block& block);

  /// Ends the program with a report if the calling thread's fault was in a copy that it had asked for.
  static void blame_transfer(Session& session, const device::Fault& fault);

  void begin(const offload::Activity& activity) override;
  void end(const offload::Activity& activity) override;
  std::optional<Result<DeviceAddress>> allocate_exactly(const offload::Mapping& mapping,
                                                        std::size_t alignment) override;
  void mapped(const offload::Mapping& mapping, const offload::MapItem* cause) override;
  void unmapped(const offload::Mapping& mapping) override;
  bool overreached(const offload::MapItem& item, bool is_fatal) override;
  void allocated(DeviceAddress address, offload::Call call) override;
  bool may_free(DeviceAddress address, device::MemoryKind kind, bool on_host, offload::Call call) override;

  Result<DeviceAddress> allocate(std::size_t size, device::MemoryKind kind) override;
  void release(DeviceAddress address, std::size_t size, device::MemoryKind kind) override;
  Status copy_to_device(device::Queue queue, DeviceAddress destination, const void* source, std::size_t size) override;
  Status copy_to_host(device::Queue queue, void* destination, DeviceAddress source, std::size_t size) override;
  Status copy_within(device::Queue queue, DeviceAddress destination, DeviceAddress source, std::size_t size) override;
  Status launch(device::Queue queue, const device::Launch& launch) override;
  Status finish(device::Queue queue) override;

 private:
  /// What the calling thread is doing.
  struct Doing {
    const offload::Activity* activity = nullptr;
    const Stack* stack = nullptr;  ///< Taken when first needed.
    int depth = 0;                 ///< Constructs inside a kernel count as the outermost.
    const Block* copied = nullptr;
    bool is_copying = false;
  };

  /// The device's end of a copy.
  struct Transfer {
    const Block* block;  ///< Null if it is not known.
    std::size_t size;    ///< What may be copied.
  };

  Checker(Session& session, device::Device& device, int number) : Wrapper(device), session_(session), number_(number) {}

  /// A forked child shares the arena with its parent.
  bool is_parents() const { return session_.is_forked && heap_ != nullptr; }
  static Error forked_error() { return {"a forked child cannot use its parent's device in a check"}; }

  static Doing& doing();
  static Event current_event(Session& session, const char* routine, bool wants_stack);
  Event memory_event(const char* routine = nullptr);
  /// Adds the calling thread's stack if the finding has none, and the latest launches.
  static Finding completed(Session& session, Finding finding);

  Result<DeviceAddress> place(const device::isolated::GuardedHeap::Request& request);
  void check_host_object(Block& block);
  void mirror(const Block& variable);
  void refresh_mirror(std::uintptr_t address, std::size_t size);

  Transfer check_transfer(DeviceAddress address, std::size_t size, bool is_write);
  Status copy(const Transfer& transfer, FunctionRef<Status()> perform);
  void note_copy_to_device(const Transfer& transfer, DeviceAddress destination, std::uintptr_t host);

  bool allows(const AccessWatcher::Access& access) override;
  void report(const AccessWatcher::Access& watched, std::string_view problem, const Origin& origin) override;
  /// Nothing if it is innocent.
  std::optional<Finding> judge(const check::Access& access, Use use);
  Finding judge_foreign(const check::Access& access);
  /// Where the notes on it are.
  std::uintptr_t noted(const check::Access& access) const;
  void mute(std::uintptr_t instruction, const check::Access& access);
  bool open_for_this_launch(const check::Access& access);
  Status explain(Status status);

  Session& session_;
  const int number_;
  device::isolated::IsolatedDevice* isolated_ = nullptr;  ///< Null if kernels run in this process.
  // Null outside `check`.
  const device::isolated::Arena* arena_ = nullptr;
  device::isolated::GuardedHeap* heap_ = nullptr;
  std::unique_ptr<Freshness> freshness_;
  bool shares_host_memory_ = false;
  bool has_wide_vectors_ = false;

  std::vector<const offload::Activity*> launching_;
  std::set<DeviceAddress> opened_;    ///< Pages, for kernels that have strayed, until none is running.
  std::set<std::uintptr_t> strayed_;  ///< The instructions that did so.
  bool has_asked_ = false;            ///< An instrumented one has, and was reported.
};

}  // namespace heddle::check
