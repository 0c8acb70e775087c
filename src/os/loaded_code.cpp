#include "os/loaded_code.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "base/text.hpp"

namespace heddle::os {
namespace {

ino_t inode_of(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status.st_ino;
}

/// With the process's number and not "self", which a debugger would take to mean itself.
std::string path_of(int descriptor) {
  char process[32] = {};
  const bool known = readlink("/proc/self", process, sizeof process - 1) > 0;
  return format("/proc/%s/fd/%d", known ? process : "self", descriptor);
}

bool write_all(int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(written));
  }
  return true;
}

/// The loader knows objects by their paths, and one that it could not unload still answers to its old path.
std::string path_unknown_to_loader(int descriptor) {
  std::string path = path_of(descriptor);
  while (void* namesake = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(namesake);
    path.insert(path.rfind('/'), "/");
  }
  return path;
}

struct LoadedObject {
  std::uintptr_t sought;
  std::uintptr_t bias = 0;
  std::span<const std::byte> extent;
  std::string name = "unknown";
};

int match_object(dl_phdr_info* info, std::size_t /*size*/, void* result) {
  auto& object = *static_cast<LoadedObject*>(result);
  std::uintptr_t low = UINTPTR_MAX;
  std::uintptr_t high = 0;
  for (const auto& segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    low = std::min<std::uintptr_t>(low, info->dlpi_addr + segment.p_vaddr);
    high = std::max<std::uintptr_t>(high, info->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  if (object.sought < low || object.sought >= high) return 0;
  object.bias = info->dlpi_addr;
  object.extent = {reinterpret_cast<const std::byte*>(low), high - low};
  object.name = *info->dlpi_name != '\0' ? info->dlpi_name : program_invocation_name;
  return 1;
}

LoadedObject object_at(const void* address) {
  LoadedObject object{.sought = reinterpret_cast<std::uintptr_t>(address)};
  dl_iterate_phdr(match_object, &object);
  return object;
}

}  // namespace

Result<MemoryObject> MemoryObject::load(std::span<const std::byte> file) {
  const int descriptor = memfd_create("heddle-image", MFD_CLOEXEC);
  if (descriptor < 0) return Error{format("cannot create a file in memory: %s", std::strerror(errno))};
  Error error;
  if (!write_all(descriptor, file)) {
    error.message = format("cannot fill a file in memory: %s", std::strerror(errno));
  } else if (void* handle = dlopen(path_unknown_to_loader(descriptor).c_str(), RTLD_NOW | RTLD_LOCAL)) {
    return MemoryObject(handle, descriptor, inode_of(descriptor));
  } else {
    error.message = dlerror();
  }
  close(descriptor);
  return error;
}

void MemoryObject::unload() const {
  dlclose(handle_);
  // The program may have closed the descriptor and opened a file of its own under that number.
  if (inode_of(descriptor_) == inode_) close(descriptor_);
}

std::optional<std::span<std::byte>> MemoryObject::find(const char* name) const {
  void* address = dlsym(handle_, name);
  Dl_info info;
  const link_map* own = nullptr;
  const link_map* owner = nullptr;
  const ElfW(Sym)* symbol = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&own));
  dladdr1(address, &info, reinterpret_cast<void**>(const_cast<link_map**>(&owner)), RTLD_DL_LINKMAP);
  // dlsym also searches the libraries that the object needs.
  if (owner != own) return std::nullopt;
  dladdr1(address, &info, reinterpret_cast<void**>(const_cast<ElfW(Sym)**>(&symbol)), RTLD_DL_SYMENT);
  return std::span(static_cast<std::byte*>(address), symbol != nullptr ? symbol->st_size : 0);
}

std::span<const std::byte> extent_of_object_at(const void* address) { return object_at(address).extent; }

std::string name_of_object_at(const void* address) { return object_at(address).name; }

std::string describe_call(CodeAddress address) {
  const LoadedObject object = object_at(address.pointer);
  return format("%s+0x%zx", object.name.c_str(), object.sought - object.bias - 1);
}

}  // namespace heddle::os
