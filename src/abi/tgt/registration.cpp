// What a constructor in each executable or shared object with device code tells the runtime.

#include <cstdint>
#include <span>

#include "base/compiler.hpp"
#include "device/image_format.hpp"
#include "offload/registry.hpp"
#include "os/loaded_code.hpp"
#include "os/report.hpp"

using namespace heddle;
using offload::Symbol;

namespace {

struct Entry {
  static constexpr std::uint16_t kVersion = 1;
  static constexpr std::uint16_t kForOpenMp = 1;  ///< CUDA and HIP put theirs in the same section.
  static constexpr std::uint32_t kIndirectFunction = 0x8;
  static constexpr std::uint32_t kRequirements = 0x10;
  static constexpr std::uint32_t kVirtualTable = 0x20;  ///< Listed, but the code of Clang 22 never asks for them.
  static constexpr std::uint64_t kRequiresUnifiedSharedMemory = 0x8;

  std::uint64_t reserved;  ///< Zero. Before LLVM 20 an address stood here.
  std::uint16_t version;
  std::uint16_t consumer;
  std::uint32_t flags;
  const void* address;
  const char* name;
  std::uint64_t size;  ///< Zero for a kernel.
  std::uint64_t data;
  const void* auxiliary;
};

struct DeviceImage {
  const std::byte* begin;
  const std::byte* end;
  const Entry* entries_begin;
  const Entry* entries_end;
};

struct Descriptor {
  std::uint32_t image_count;
  const DeviceImage* images;
  const Entry* entries_begin;
  const Entry* entries_end;
};

void add_entry(offload::Library& library, const Entry& entry) {
  if (entry.reserved != 0 || entry.version != Entry::kVersion) {
    os::fatal("%s lists its device code in version %u of the format, and Heddle knows version %u%s",
              os::name_of_object_at(library.identity).c_str(), entry.reserved != 0 ? 0U : entry.version,
              Entry::kVersion, offload::explain({}, "", "build it with Clang or Flang 22").c_str());
  }
  if (entry.consumer != Entry::kForOpenMp || (entry.flags & Entry::kVirtualTable) != 0) return;
  const offload::HostAddress address = offload::host_address(entry.address);
  if ((entry.flags & Entry::kRequirements) != 0) {
    library.requires_unified_memory |= (entry.data & Entry::kRequiresUnifiedSharedMemory) != 0;
  } else if (entry.size == 0) {
    library.kernels.push_back({address, entry.name, 0, Symbol::Kind::kKernel});
  } else {
    const bool is_function = (entry.flags & Entry::kIndirectFunction) != 0;
    library.globals.push_back(
        {address, entry.name, entry.size, is_function ? Symbol::Kind::kIndirectFunction : Symbol::Kind::kVariable});
  }
}

}  // namespace

HEDDLE_EXPORT void __tgt_register_lib(const Descriptor* descriptor) {
  offload::Library library{.identity = descriptor};
  for (const DeviceImage& image : std::span(descriptor->images, descriptor->image_count)) {
    library.images.push_back(device::identify_image({image.begin, image.end}));
  }
  for (const Entry* entry = descriptor->entries_begin; entry < descriptor->entries_end; ++entry)
    add_entry(library, *entry);
  offload::add_library(std::move(library));
}

HEDDLE_EXPORT void __tgt_unregister_lib(const Descriptor* descriptor) { offload::remove_library(descriptor); }
