// The linker sends a module's or a tool's calls of `operator new` and `setenv` here: see CMakeLists.txt.

#include "os/out_of_memory.hpp"

#include <cerrno>
#include <new>

#include "os/report.hpp"

namespace heddle::os {
namespace {

constinit thread_local int catchers = 0;

struct OutOfMemory : std::bad_alloc {
  const char* what() const noexcept override { return "out of memory"; }
};

template <typename... Alignment>
void* allocate(void* (*real)(std::size_t, Alignment...), std::size_t size, Alignment... alignment) {
  try {
    return real(size, alignment...);
  } catch (const std::bad_alloc&) {
    if (catchers > 0) throw OutOfMemory();
    fatal("out of memory: cannot allocate %zu bytes", size);
  }
}

}  // namespace

CatchingOutOfMemory::CatchingOutOfMemory() { ++catchers; }
CatchingOutOfMemory::~CatchingOutOfMemory() { --catchers; }

extern "C" void* __real__Znwm(std::size_t size);
extern "C" void* __real__Znam(std::size_t size);
extern "C" void* __real__ZnwmSt11align_val_t(std::size_t size, std::align_val_t alignment);

extern "C" void* __wrap__Znwm(std::size_t size) { return allocate(__real__Znwm, size); }
extern "C" void* __wrap__Znam(std::size_t size) { return allocate(__real__Znam, size); }
extern "C" void* __wrap__ZnwmSt11align_val_t(std::size_t size, std::align_val_t alignment) {
  return allocate(__real__ZnwmSt11align_val_t, size, alignment);
}

// A variable that the command silently failed to set would leave a program unchecked or unrecorded.
extern "C" int __real_setenv(const char* name, const char* value, int replaces);
extern "C" int __wrap_setenv(const char* name, const char* value, int replaces) {
  const int result = __real_setenv(name, value, replaces);
  if (result != 0 && errno == ENOMEM) fatal("out of memory: cannot set %s", name);
  return result;
}

}  // namespace heddle::os
