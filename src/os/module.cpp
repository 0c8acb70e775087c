#include "os/module.hpp"

#include <dlfcn.h>

#include <climits>
#include <cstdlib>
#include <functional>

#include "base/text.hpp"
#include "os/parts.hpp"

// The linker defines both for each file.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], __etext[];

namespace heddle::os {

bool is_own_code(const void* address) {
  return !std::less<const void*>()(address, __ehdr_start) && std::less<const void*>()(address, __etext);
}

std::string own_directory() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&own_directory), &own);
  char resolved[PATH_MAX];
  const std::string file = realpath(own.dli_fname, resolved) != nullptr ? resolved : own.dli_fname;
  return file.substr(0, file.rfind('/'));
}

Result<void*> load_module(const char* name, const char* symbol) {
  const std::string path = format("%s/heddle/%s.so", own_directory().c_str(), name);
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = module != nullptr ? dlsym(module, symbol) : nullptr;
  if (address == nullptr)
    return Error{format("cannot load Heddle's '%s' module: %s\n  hint: %s", name, dlerror(), how_to_install(name))};
  return address;
}

}  // namespace heddle::os
