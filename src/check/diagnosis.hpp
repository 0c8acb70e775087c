#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "check/blocks.hpp"
#include "check/finding.hpp"
#include "check/freshness.hpp"
#include "check/host_memory.hpp"
#include "device/fault.hpp"

/// The words of each finding. Callers add the stack and the launches.
namespace heddle::check {

struct Access {
  /// "a kernel read 8 bytes".
  std::string describe() const;

  const char* actor;  ///< "a kernel", "the host", "a copy".
  std::uintptr_t address;
  std::size_t size;  ///< Zero if it is not known.
  bool is_write;
};

/// For an access to device memory that is not within a live block.
Finding stray_access(const Access& access, BlockTable& blocks);
Finding damaged_canary(const Block& block, std::uintptr_t address);
Finding device_pointer_on_host(const Access& access, const Block& block);

/// Something on the device that holds a host address.
struct Holder {
  std::string name;
  bool is_argument;
  const Block* block = nullptr;  ///< That it is part of.
};

/// Looks for the pointer that `address` was most likely computed from, in a launch's arguments and in the blocks that
/// `bytes_of` gives.
std::optional<Holder> find_holder(std::uintptr_t address, std::span<const offload::MapItem> items, BlockTable& blocks,
                                  FunctionRef<std::span<const std::byte>(const Block&)> bytes_of);

/// `place` is from `describe_host_address`.
Finding host_pointer_on_device(const Access& access, const std::string& place, const std::optional<Holder>& holder,
                               const BlockTable& blocks);

/// For a fault that no block explains.
Finding plain_fault(const device::Fault& fault);

/// `writer` is the stack of the verdict's.
Finding wrong_read(const Access& access, const Block& block, std::size_t offset, Kind kind,
                   std::span<const debug::Frame> writer, bool is_on_host);

Finding outside_host_object(const Block& block, const HostObjects::Extent& object);
Finding outside_mapping(const offload::MapItem& item, const Block* block);

/// Nothing if the free is right. `device` is empty for the host.
std::optional<Finding> bad_free(std::uintptr_t address, device::MemoryKind kind, std::optional<int> device,
                                const char* routine, BlockTable& blocks);

Finding leak(const Block& first, std::size_t count, std::size_t bytes);

}  // namespace heddle::check
