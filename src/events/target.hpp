#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/compiler.hpp"
#include "events/events.hpp"

/// The points at which offloading tells a tool what it does. With no tool, each costs one predictable branch.
namespace heddle::events {

/// In place of a device's number.
inline constexpr int kHost = -1;

enum class TargetWork : std::uint8_t { kRegion, kEnterData, kExitData, kUpdate, kRoutine };

/// A target construct, or a call of a device routine. Maps and operations happen inside one.
struct TargetCall {
  TargetWork work;
  int device;  ///< Only of a construct.
  CodeAddress caller;
};

struct Storage {
  const void* address = nullptr;
  int device = kHost;
};

struct DataOperation {
  enum class Kind : std::uint8_t { kAllocate, kCopy, kRelease, kAssociate, kDisassociate };

  Kind kind;
  Storage source;       ///< Of an allocation, the storage that it stands for, if any. Of a release, the block.
  Storage destination;  ///< An allocation's address is known only at its end.
  std::size_t size = 0;
  std::uint64_t device_ns = 0;  ///< At the end, how long it took by the device's own clock. Zero if there is none.
};

struct KernelLaunch {
  std::uint32_t requested_teams;  ///< Zero leaves the choice to the device.
  std::uint32_t granted_teams = 0;
  std::uint64_t device_ns = 0;  ///< As for a `DataOperation`.
};

struct MappedItem {
  const void* host_address;
  const void* device_address;
  std::size_t size;
  bool to;
  bool from;
  bool deletes;
  bool is_implicit;
};

/// Each event arrives on the thread that does the work, and an end means that the device has finished it.
class TargetListener {
 public:
  /// May come more than once for a device.
  virtual void device_opened(int device) = 0;
  /// `program` tells apart the images that are on one device at one time. Its end has no `bytes`.
  virtual void image(Edge edge, int device, std::uintptr_t program, std::span<const std::byte> bytes) = 0;
  virtual void begin_call(TargetCall call) = 0;
  virtual void end_call() = 0;
  virtual void mapped(std::span<const MappedItem> items) = 0;
  virtual void operation(Edge edge, const DataOperation& operation) = 0;
  virtual void operation(Edge edge, const KernelLaunch& launch) = 0;

 protected:
  ~TargetListener() = default;
};

namespace detail {
[[gnu::visibility("hidden")]] inline constinit std::atomic<TargetListener*> target_listener{nullptr};
}

/// The listener must outlive all threads; null detaches it.
inline void attach_to_targets(TargetListener* listener) {
  detail::target_listener.store(listener, std::memory_order_release);  // Pairs with the acquire in `target_listener`.
}

HEDDLE_INLINE TargetListener* target_listener() {
  return detail::target_listener.load(std::memory_order_acquire);  // Pairs with the release in `attach_to_targets`.
}

/// Reports a call that lasts as long as this object.
class TargetScope {
 public:
  HEDDLE_INLINE TargetScope(TargetWork work, int device, CodeAddress caller) {
    if (listener_ != nullptr) [[unlikely]]
      listener_->begin_call({work, device, caller});
  }
  HEDDLE_INLINE explicit TargetScope(CodeAddress routine_caller)
      : TargetScope(TargetWork::kRoutine, kHost, routine_caller) {}
  HEDDLE_INLINE ~TargetScope() {
    if (listener_ != nullptr) [[unlikely]]
      listener_->end_call();
  }
  TargetScope(const TargetScope&) = delete;
  TargetScope& operator=(const TargetScope&) = delete;

 private:
  TargetListener* const listener_ = target_listener();
};

/// Reports `operation` around `work`. That gets the operation to complete, or null if nobody listens.
template <typename Operation, typename Work>
HEDDLE_INLINE void observe(const Operation& operation, Work&& work) {
  TargetListener* listener = target_listener();
  if (listener == nullptr) [[likely]]
    return work(static_cast<Operation*>(nullptr));
  Operation observed = operation;
  listener->operation(Edge::kBegin, observed);
  work(&observed);
  listener->operation(Edge::kEnd, observed);
}

}  // namespace heddle::events
