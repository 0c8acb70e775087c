#include "os/needed.hpp"

#include <link.h>

#include <span>

#include "os/module.hpp"

namespace heddle::os {
namespace {

int needs_library(dl_phdr_info* object, std::size_t /*size*/, void* prefix) {
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* entries = reinterpret_cast<const ElfW(Dyn)*>(object->dlpi_addr + segment.p_vaddr);
    ElfW(Addr) names = 0;
    for (const auto* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    }
    // The loader relocates the entries only where it can write them.
    if ((segment.p_flags & PF_W) == 0) names += object->dlpi_addr;
    for (const auto* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      const std::string_view name = reinterpret_cast<const char*>(names + entry->d_un.d_val);
      if (name.starts_with(*static_cast<std::string_view*>(prefix))) return 1;
    }
  }
  return 0;
}

}  // namespace

bool is_library_needed(std::string_view prefix) {
  bool is_needed = false;
  between_forks([&] { is_needed = dl_iterate_phdr(needs_library, &prefix) != 0; });
  return is_needed;
}

}  // namespace heddle::os
