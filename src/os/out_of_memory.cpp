// Every module and tool links this, and has a C++ library that it does not share with the program: see CMakeLists.txt.

#include "os/out_of_memory.hpp"

#include <cerrno>
#include <cstdlib>
#include <exception>
#include <new>

#include "os/report.hpp"

namespace heddle::os {
namespace {

constinit thread_local int catchers = 0;

struct OutOfMemory : std::bad_alloc {
  const char* what() const noexcept override { return "out of memory"; }
};

constinit std::terminate_handler earlier_terminate = nullptr;

/// The exception may meet a destructor, which cannot pass it on.
[[noreturn]] void terminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const OutOfMemory&) {
    fatal("out of memory");
  } catch (...) {
    earlier_terminate();
  }
  earlier_terminate();
  std::abort();
}

// Before any other constructor can allocate.
[[gnu::constructor(101)]] void handle_failing_new() {
  earlier_terminate = std::set_terminate(terminate);
  std::set_new_handler([] {
    if (catchers > 0) throw OutOfMemory();
    fatal("out of memory");
  });
}

}  // namespace

CatchingOutOfMemory::CatchingOutOfMemory() { ++catchers; }
CatchingOutOfMemory::~CatchingOutOfMemory() { --catchers; }

// A variable that the command silently failed to set would leave a program unchecked or unrecorded.
extern "C" int __real_setenv(const char* name, const char* value, int replaces);
extern "C" int __wrap_setenv(const char* name, const char* value, int replaces) {
  const int result = __real_setenv(name, value, replaces);
  if (result != 0 && errno == ENOMEM) fatal("out of memory: cannot set %s", name);
  return result;
}

}  // namespace heddle::os
