#include "check/host_memory.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <fstream>

#include "debug/source.hpp"
#include "device/isolated/arena.hpp"

namespace heddle::check {
namespace {

using Extent = HostObjects::Extent;

// In glibc the word before a block holds the size of its chunk, and flags. A chunk's last word is the block's too.
constexpr std::size_t kWord = sizeof(std::size_t);
constexpr std::size_t kChunkAlignment = 16;
constexpr std::size_t kSmallestChunk = 32;
constexpr std::size_t kIsMapped = 2;
constexpr std::size_t kFlags = 7;

// It reads malloc's own words, which lie outside any block.
[[gnu::no_sanitize_address]] std::size_t word_at(std::uintptr_t address) {
  return *reinterpret_cast<const std::size_t*>(address);
}

/// Whether the chunks from this block on lead exactly to the heap's end, which data that only looks like a size won't.
bool starts_chain(std::uintptr_t block, std::uintptr_t heap_end) {
  for (std::size_t size = 0; block < heap_end; block += size) {
    size = word_at(block - kWord) & ~kFlags;
    if (size < kSmallestChunk || size % kChunkAlignment != 0 || size > heap_end + kChunkAlignment - block) return false;
  }
  return block == heap_end + kChunkAlignment;
}

/// Only if it ends before `wanted_end`.
std::optional<Extent> short_heap_block(std::uintptr_t base, std::uintptr_t wanted_end) {
  if (base % kChunkAlignment != 0 || !is_readable(base - kChunkAlignment, kChunkAlignment)) return std::nullopt;
  const std::size_t page = device::isolated::Pages::size_of_one();
  const std::size_t header = word_at(base - kWord);
  const std::size_t size = header & ~kFlags;
  const bool is_mapped = (header & kFlags) == kIsMapped;
  const Extent extent{base, base + size - (is_mapped ? 2 : 1) * kWord, "its block from malloc"};
  if (size < kSmallestChunk || size > wanted_end - base + 2 * kWord || wanted_end <= extent.end) return std::nullopt;
  const auto heap_end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  const bool is_certain = is_mapped
                              ? base % page == kChunkAlignment && size % page == 0 && word_at(base - 2 * kWord) == 0
                              : base > getauxval(AT_PHDR) && starts_chain(base, heap_end);
  return is_certain ? std::optional(extent) : std::nullopt;
}

}  // namespace

bool is_readable(std::uintptr_t begin, std::size_t size) {
  const auto pages = device::isolated::Pages::around(device::DeviceAddress{begin}, size);
  const int programs_errno = errno;
  const bool readable = madvise(reinterpret_cast<void*>(pages.begin), pages.size, MADV_POPULATE_READ) == 0;
  errno = programs_errno;
  return readable;
}

std::optional<std::string> describe_host_address(std::uintptr_t address) {
  std::string variable;
  const debug::Place place = debug::locate(address);
  debug::with_object(place.object, [&](const debug::Object& object) {
    variable = object.symbol_at(place.address).value_or(debug::Symbol{}).name;
  });
  if (!variable.empty()) return "in the host's '" + variable + "'";
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; std::getline(mappings, line);) {
    char* rest = nullptr;
    if (address < std::strtoull(line.c_str(), &rest, 16) || address >= std::strtoull(rest + 1, nullptr, 16)) continue;
    return line.ends_with("[stack]")  ? "on the host's stack"
           : line.ends_with("[heap]") ? "in the host's heap"
                                      : "in the host's memory";
  }
  return std::nullopt;
}

void with_declaration(const Block& block, FunctionRef<void(const debug::Object&, const debug::Declaration&)> use) {
  const std::optional<debug::Declaration> declaration = declaration_in(block.name);
  if (!declaration || block.allocation.stack == nullptr) return;
  for (const std::uintptr_t address : *block.allocation.stack) {
    const std::string file = debug::locate(address).object;
    if (!debug::is_heddles(file))
      return debug::with_object(file, [&](const auto& object) { use(object, *declaration); });
  }
}

std::optional<Extent> HostObjects::declared_array(const Block& block) {
  const auto [known, is_new] = array_sizes_.try_emplace(block.name);
  std::optional<std::size_t>& size = known->second;
  // An array that is mapped whole cannot be overrun.
  if (is_new && block.variable().ends_with(']')) {
    with_declaration(block, [&](const auto& object, const auto& variable) { size = size_of_array(object, variable); });
  }
  if (!size) return std::nullopt;
  return Extent{block.host_base, block.host_base + *size, "the array"};
}

std::optional<Extent> HostObjects::static_variable(std::uintptr_t address) {
  const auto [known, is_new] = variables_.try_emplace(address);
  std::optional<Extent>& extent = known->second;
  if (!is_new) return extent;
  const debug::Place place = debug::locate(address);
  debug::with_object(place.object, [&](const debug::Object& object) {
    if (const std::optional<debug::Symbol> symbol = object.symbol_at(place.address))
      extent = {address - symbol->offset, address - symbol->offset + symbol->size, "'" + symbol->name + "'"};
  });
  return extent;
}

std::optional<Extent> HostObjects::overrun_by(const Block& block) {
  const std::uintptr_t end = block.host + block.size;
  std::optional<Extent> extent = declared_array(block);
  dl_find_object object;
  if (!extent && _dl_find_object(reinterpret_cast<void*>(block.host), &object) == 0) {
    extent = static_variable(block.host);
  } else if (!extent && block.host_base <= block.host) {
    extent = short_heap_block(block.host_base, end);
    // A base may be a pointer that was shifted out of its own block.
    if (extent && extent->end <= block.host) extent.reset();
  }
  return extent && (block.host < extent->begin || extent->end < end) ? extent : std::nullopt;
}

}  // namespace heddle::check
