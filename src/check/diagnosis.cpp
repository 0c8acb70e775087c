#include "check/diagnosis.hpp"

#include <bit>
#include <cinttypes>
#include <cstring>

#include "base/text.hpp"
#include "debug/source.hpp"
#include "offload/mapping_table.hpp"

namespace heddle::check {
namespace {

using device::Fault;
using offload::describe_size;
using offload::MapFlags;

std::string hex(std::uintptr_t address) { return format("0x%" PRIxPTR, address); }

const char* hint_for_miss(const Block& block, std::uintptr_t address) {
  if (block.origin != Block::Origin::kMapping) return "check the index, and the size that was allocated";
  return address < block.begin ? "the section starts later than what is used: check the index, or map from there"
                               : "the section is shorter than what is used: check the index, or map more";
}

/// "starts 8 bytes before", "ends 16 bytes after", or both.
std::string describe_excess(std::uintptr_t begin, std::uintptr_t end, std::uintptr_t lowest, std::uintptr_t highest) {
  const std::string before = begin < lowest ? "starts " + describe_size(lowest - begin) + " before" : "";
  const std::string after = end > highest ? "ends " + describe_size(end - highest) + " after" : "";
  return before + (before.empty() || after.empty() ? "" : " and ") + after;
}

/// "grid.cells", as far as debug information goes.
std::optional<std::string> part_at(const Block& block, std::size_t offset) {
  std::optional<std::string> name;
  with_declaration(block, [&](const auto& object, const auto& variable) {
    name = name_part(object, variable, block.host + offset - block.host_base);
  });
  return name;
}

/// Without debug information, the scalar is taken to be `width` bytes wide.
std::string describe_part(const Block& block, std::size_t offset, std::size_t width = 1) {
  const std::optional<std::string> part = part_at(block, offset);
  if (part) return "'" + *part + "'";
  offset -= offset % width;
  return offset == 0 ? block.label() : "byte " + with_commas(offset) + " of " + block.label();
}

const char* hint_for_member(const Holder& holder) {
  const auto has = [&](const char* text) { return holder.name.contains(text); };
  if (has("._vptr")) return "an object with virtual functions must be constructed on the device";
  if (has("._M_") || has(".__"))
    return "mapping a container does not map its elements: take p = v.data(), map(p[0:n]), and use p in the kernel";
  if (holder.block->origin == Block::Origin::kRegion)
    return "a private copy, such as a lambda's, keeps its pointers: take a device address with use_device_ptr";
  return "mapping a structure copies its pointers as they are: also map what each points to, as in map(s, s.p[0:n])";
}

const char* describe(device::MemoryKind kind) {
  return kind == device::MemoryKind::kHost ? "host" : kind == device::MemoryKind::kShared ? "shared" : "device";
}

Finding about(const Block& block, Kind kind, std::string summary, std::string hint) {
  return {kind, std::move(summary), {}, block.variable(), block.describe_life(), std::move(hint)};
}

}  // namespace

std::string Access::describe() const {
  return format("%s %s%s", actor, is_write ? "wrote" : "read", size != 0 ? (" " + describe_size(size)).c_str() : "");
}

Finding stray_access(const Access& access, BlockTable& blocks) {
  const Block* const block = blocks.nearest(access.address);
  if (block == nullptr) {
    return {.kind = Kind::kInvalidAddress,
            .summary = access.describe() + " at " + hex(access.address) + ", where the device has no block"};
  }
  const bool is_mapping = block->origin == Block::Origin::kMapping;
  const std::string miss = block->describe_miss(access.address);
  const char* const separator = access.size != 0 && std::isdigit(miss.front()) != 0 ? ", " : " ";
  Finding finding =
      block->is_freed && block->contains(access.address)
          ? about(*block, Kind::kUseAfterFree,
                  access.describe() + " at byte " + with_commas(access.address - block->begin) + " of " +
                      block->label() + (is_mapping ? ", which is no longer mapped" : ", which was freed"),
                  is_mapping ? "a device address lasts only as long as its mapping: keep it mapped until its last use"
                             : "free it after its last use")
          : about(*block, Kind::kOutOfBounds, access.describe() + separator + miss,
                  hint_for_miss(*block, access.address));
  finding.details += blocks.describe_earlier(access.address, *block);
  return finding;
}

Finding damaged_canary(const Block& block, std::uintptr_t address) {
  return about(block, Kind::kOutOfBounds, "a kernel wrote " + block.describe_miss(address),
               hint_for_miss(block, address) + std::string(kNewLine) +
                   "hint: this was noticed afterwards; a build with 'heddle cc --check' gives the write's own line");
}

Finding device_pointer_on_host(const Access& access, const Block& block) {
  return about(
      block, Kind::kDevicePointerOnHost,
      access.describe() + " the device address " + hex(access.address) +
          (block.contains(access.address) ? ", in " + block.label() : ", " + block.describe_miss(access.address)),
      "only target regions can use it; the host needs a copy, from 'target update' or omp_target_memcpy");
}

std::optional<Holder> find_holder(std::uintptr_t address, std::span<const offload::MapItem> items, BlockTable& blocks,
                                  FunctionRef<std::span<const std::byte>(const Block&)> bytes_of) {
  // Indices are seldom negative, and an array is seldom larger than this.
  constexpr std::uintptr_t kFurthest = std::uintptr_t{1} << 32;
  constexpr std::uintptr_t kFurthestBack = 256;
  std::uintptr_t best = kFurthest;
  const auto is_better = [&](std::uintptr_t pointer) {
    const std::uintptr_t distance = pointer <= address                   ? address - pointer
                                    : pointer - address <= kFurthestBack ? kFurthest - 1
                                                                         : kFurthest;
    return distance < std::exchange(best, std::min(best, distance));
  };

  std::optional<Holder> holder;
  std::vector<const Block*> candidates;
  for (const offload::MapItem& item : items) {
    const auto value = static_cast<std::uintptr_t>(item.device_base);
    if (item.has(MapFlags::kArgument) && is_better(value)) holder = Holder{variable_in(item.name.text), true};
    if (const Block* block = blocks.find(item)) candidates.push_back(block);
  }
  for (const auto& [begin, block] : blocks.live()) candidates.push_back(&block);

  std::size_t offset = 0;
  std::size_t budget = std::size_t{256} << 20;
  for (const Block* block : candidates) {
    const std::span<const std::byte> bytes = bytes_of(*block);
    for (std::size_t at = -block->begin % sizeof address; at + sizeof address <= bytes.size() && budget != 0;
         at += sizeof address, budget -= sizeof address) {
      std::uintptr_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      if (!is_better(word)) continue;
      holder = Holder{.block = block};
      offset = at;
    }
  }
  if (!holder || holder->block == nullptr) return holder;
  holder->name = describe_part(*holder->block, offset);
  // Private copies, such as a lambda's, share a block.
  std::uintptr_t start = holder->block->begin;
  for (const offload::MapItem& item : items) {
    const auto copy = static_cast<std::uintptr_t>(item.device_base);
    const std::string name = variable_in(item.name.text);
    if (holder->block->origin != Block::Origin::kRegion || copy < start || copy > holder->block->begin + offset ||
        name.empty())
      continue;
    start = copy;
    holder->name = "'" + name + "'";
  }
  return holder;
}

Finding host_pointer_on_device(const Access& access, const std::string& place, const std::optional<Holder>& holder,
                               const BlockTable& blocks) {
  Finding finding{.kind = Kind::kHostPointerOnDevice,
                  .summary = access.describe() + " at " + hex(access.address) + ", which is " + place,
                  .hint = "map the data that the pointer points to, as in map(p[0:n])"};
  if (holder && holder->is_argument && !holder->name.empty()) {
    finding.summary += ", through '" + holder->name + "'";
    finding.variable = holder->name;
    finding.hint =
        "the pointer's data is not mapped: add map(" + holder->name.substr(0, holder->name.find('[')) + "[0:n])";
  } else if (holder && holder->block != nullptr) {
    finding.summary += ", through the pointer in " + holder->name;
    finding.variable = holder->block->variable();
    finding.details = holder->block->describe_life();
    finding.hint = hint_for_member(*holder);
  }
  if (const Block* copy = blocks.copy_of(access.address)) {
    finding.details += kNewLine +
                       std::string(copy->is_freed ? "that memory had a copy on a device:"
                                                  : "that memory has a copy, which this pointer was not attached to:") +
                       copy->describe_life();
  }
  return finding;
}

Finding plain_fault(const Fault& fault) {
  Finding finding{.kind = Kind::kTrap, .summary = "a kernel " + fault.describe()};
  switch (fault.kind) {
    case Fault::Kind::kBadAddress:
    case Fault::Kind::kSuspectAccess:
    case Fault::Kind::kBadCall:
    case Fault::Kind::kIllegalAddress: {
      constexpr std::uintptr_t kNearNull = 65536;
      const bool is_null = fault.kind != Fault::Kind::kIllegalAddress && fault.address < kNearNull;
      finding.kind = Kind::kInvalidAddress;
      finding.hint = is_null ? "the pointer is null; a 'declare target' pointer is, until its data is mapped"
                             : "look for a pointer that was never set, or whose structure was not copied to the device";
      break;
    }
    case Fault::Kind::kStackOverflow:
      finding.kind = Kind::kStackOverflow;
      finding.hint = "look for deep recursion or a large local array; OMP_STACKSIZE and 'ulimit -s' give more room";
      break;
    case Fault::Kind::kLost:
      finding.kind = Kind::kDeviceLost;
      finding.summary = "the process that runs the kernels has gone";
      finding.hint = "it was killed, perhaps for lack of memory, or a kernel ended it";
      break;
    default: break;
  }
  return finding;
}

Finding wrong_read(const Access& access, const Block& block, std::size_t offset, Kind kind,
                   std::span<const debug::Frame> writer, bool is_on_host) {
  const std::string section = block.variable().empty() ? "..." : block.variable();
  const bool is_mapping = block.origin == Block::Origin::kMapping;
  const std::size_t width = access.size <= sizeof(double) ? std::bit_floor(access.size) : sizeof(float);
  Finding finding = about(block, kind, access.describe() + " at " + describe_part(block, offset, width), "");
  if (kind == Kind::kStaleDeviceRead) {
    finding.summary += ", which the host has changed";
    finding.hint = "add 'target update to(" + section + ")' before the kernel, or map it with 'always, to'";
  } else if (kind == Kind::kStaleHostRead) {
    finding.summary += ", which a kernel has changed";
    finding.hint = block.is_freed ? "it was unmapped with no copy back: use map(tofrom: " + section +
                                        "), or map(from: " + section + ") in 'target exit data'"
                                  : "add 'target update from(" + section + ")' before this";
  } else if (is_on_host) {
    finding.summary += ", which was copied from the device, where nothing had written it";
    finding.hint = "use map(tofrom: " + section + ") if kernels write only part of it";
  } else {
    finding.summary += ", which nothing has written on the device";
    finding.hint = is_mapping ? "use map(to: " + section + ") or 'tofrom', or add 'target update to(" + section + ")'"
                              : "fill it first, with omp_target_memcpy or in a kernel";
  }
  if (!writer.empty()) {
    finding.details = kNewLine + std::string(is_on_host ? "the kernel" : "the host") + " wrote the newer value at " +
                      debug::describe(writer.front()) + finding.details;
  }
  return finding;
}

Finding outside_host_object(const Block& block, const HostObjects::Extent& object) {
  return about(block, Kind::kBadTransfer,
               block.label() + " " + describe_excess(block.host, block.host + block.size, object.begin, object.end) +
                   " " + object.what + " (" + describe_size(object.end - object.begin) + ") on the host",
               "a section is [first:length], in elements and not in bytes");
}

Finding outside_mapping(const offload::MapItem& item, const Block* block) {
  const auto number = [](offload::HostAddress address) { return static_cast<std::uintptr_t>(address); };
  const offload::HostRange mapped = item.mapping->range;
  return {.kind = Kind::kBadTransfer,
          .summary =
              offload::describe(item.name, offload::to_pointer(item.begin), item.size) + " " +
              describe_excess(number(item.begin), number(item.range().end), number(mapped.begin), number(mapped.end)) +
              " the section that is mapped",
          .variable = variable_in(item.name.text),
          .details = block != nullptr ? block->describe_life() : "",
          .hint = "a mapping cannot grow: map the whole section first, or name one that lies within it"};
}

std::optional<Finding> bad_free(std::uintptr_t address, device::MemoryKind kind, std::optional<int> device,
                                const char* routine, BlockTable& blocks) {
  const Block* block = blocks.find(address);
  if (block == nullptr && !device) return std::nullopt;
  if (block == nullptr) block = blocks.nearest(address);
  const std::string call = format("%s was given %s", routine, hex(address).c_str());
  if (block == nullptr || !block->contains(address)) {
    const std::optional<std::string> place = describe_host_address(address);
    return Finding{.kind = Kind::kInvalidFree,
                   .summary = call + ", which is " + place.value_or("unknown") + " and no block of the device's",
                   .hint = "mapped data is released by 'target exit data', and host memory by free"};
  }
  const auto invalid = [&](const std::string& problem, const std::string& hint) {
    return about(*block, Kind::kInvalidFree, call + ", which " + problem, hint);
  };
  if (block->origin != Block::Origin::kRoutine)
    return invalid("is the device's copy of " + block->label(), "mapped data is released by 'target exit data'");
  if (address != block->begin)
    return invalid("is " + describe_size(address - block->begin) + " into a block",
                   "pass the pointer that the allocation returned");
  if (block->is_freed) {
    Finding finding = about(*block, Kind::kDoubleFree, call + ", which was already freed", "free each block once");
    finding.details += blocks.describe_earlier(address, *block);
    return finding;
  }
  if (device != block->device) {
    return invalid(format("is on device %d and not on %s", block->device,
                          device ? format("device %d", *device).c_str() : "the host"),
                   "free it on the device that it was allocated on");
  }
  if (kind == block->kind) return std::nullopt;
  return invalid(format("is %s memory and not %s memory", describe(block->kind), describe(kind)),
                 block->kind == device::MemoryKind::kDevice
                     ? "free it with omp_target_free"
                     : format("free it with llvm_omp_target_free_%s", describe(block->kind)));
}

Finding leak(const Block& first, std::size_t count, std::size_t bytes) {
  const bool is_mapping = first.origin == Block::Origin::kMapping;
  const std::string others = count == 1 ? ""
                                        : format(", one of %s from this place with %s in all",
                                                 with_commas(count).c_str(), describe_size(bytes).c_str());
  return about(first, Kind::kLeak,
               first.label() + (is_mapping ? " is still mapped" : " is still allocated") + " at exit" + others,
               is_mapping ? "each 'target enter data' needs a 'target exit data'" : "free it with omp_target_free");
}

}  // namespace heddle::check
