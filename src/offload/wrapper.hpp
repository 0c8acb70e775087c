#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/compiler.hpp"
#include "device/forwarding_device.hpp"
#include "offload/map_item.hpp"
#include "offload/mapping_table.hpp"

namespace heddle::offload {

/// A routine that the program called, for messages.
struct Call {
  const char* routine;
  CodeAddress caller;
};

/// A target construct, while it runs.
struct Activity {
  enum class Kind : std::uint8_t { kRegion, kEnterData, kExitData, kUpdate };

  Kind kind;
  Site site;
  /// By the launch, each has its `device_base`, and a `mapping` if there is one. The kernel's arguments are those
  /// with `MapFlags::kArgument`, in order.
  std::span<const MapItem> items;
  const char* kernel = nullptr;  ///< A region's symbol.
};

/// A module's device round a real one, which also learns what the operations mean to the program. Each note comes on
/// the thread that makes the operations which it describes. Names and sites point into the program, and may be
/// unloaded.
class Wrapper : public device::ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  /// Round all operations of a construct. They nest when a kernel that runs in this process meets a construct.
  virtual void begin(const Activity& /*activity*/) {}
  virtual void end(const Activity& /*activity*/) {}

  // These four come under the table's lock. `cause` is the first item that asked for the mapping.

  /// May allocate `mapping.range.size()` bytes, in place of a padded block from `allocate`. They go back to `release`.
  virtual std::optional<Result<DeviceAddress>> allocate_exactly(const Mapping& /*mapping*/, std::size_t /*alignment*/) {
    return std::nullopt;
  }
  /// Before any copy to it. A `declare target` variable and an associated pointer have no block and no cause.
  virtual void mapped(const Mapping& /*mapping*/, const MapItem* /*cause*/) {}
  /// After the last copy from it, and before its block is released.
  virtual void unmapped(const Mapping& /*mapping*/) {}
  /// `item` reaches outside `item.mapping`. True if the wrapper has told the user.
  virtual bool overreached(const MapItem& /*item*/, bool /*is_fatal*/) { return false; }

  /// After `allocate`, for memory that the program asked for itself.
  virtual void allocated(DeviceAddress /*address*/, Call /*call*/) {}
  /// The program frees memory on this device, or with `on_host` on the host. False if the call is to be ignored.
  virtual bool may_free(DeviceAddress /*address*/, device::MemoryKind /*kind*/, bool /*on_host*/, Call /*call*/) {
    return true;
  }
};

struct WrapRequest {
  const config::Settings& settings;
  device::Device& device;  ///< The wrapper may use another in its place.
  int number;
  bool shares_host_memory;                ///< The program requires unified shared memory.
  std::span<const device::Image> images;  ///< Those that are known by now.
};

/// What a module exports as `heddle_wrap_device`. It is called once for each device that comes into use, and the
/// wrapper lives until the process ends. A failure ends the program.
using WrapDevice = void (*)(const WrapRequest& request, Result<Wrapper*>* wrapper);

}  // namespace heddle::offload
