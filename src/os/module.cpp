#include "os/module.hpp"

#include <dlfcn.h>

#include <climits>
#include <cstdlib>

#include "base/text.hpp"

namespace heddle::os {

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
  if (address == nullptr) return Error{format("cannot load Heddle's '%s' module: %s", name, dlerror())};
  return address;
}

}  // namespace heddle::os
