// What the standard containers need from a C++ library. With these defined here, a shared object that uses
// std::vector, std::string or std::map links against libc alone and runs no constructor at load.

#include <cstdlib>
#include <new>
#include <string>

#include "os/report.hpp"

namespace {

[[noreturn]] void fail(const char* reason) { heddle::os::fatal("%s", reason); }

void* checked(void* memory, std::size_t size) {
  if (memory == nullptr) heddle::os::fatal("out of memory: cannot allocate %zu bytes", size);
  return memory;
}

void* allocate_aligned(std::size_t size, std::align_val_t alignment) {
  void* memory = nullptr;
  return posix_memalign(&memory, static_cast<std::size_t>(alignment), size) == 0 ? memory : nullptr;
}

}  // namespace

void* operator new(std::size_t size) { return checked(std::malloc(size), size); }
void* operator new[](std::size_t size) { return checked(std::malloc(size), size); }
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void* operator new(std::size_t size, std::align_val_t alignment) {
  return checked(allocate_aligned(size, alignment), size);
}
void* operator new[](std::size_t size, std::align_val_t alignment) { return operator new(size, alignment); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }

extern "C" void __cxa_pure_virtual() { fail("internal error: a pure virtual function was called"); }

// NOLINTBEGIN(bugprone-std-namespace-modification): libstdc++ declares these, and leaves them to its shared library.
namespace std {
const nothrow_t nothrow{};
template void string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);
void __throw_bad_alloc() { fail("out of memory"); }
void __throw_bad_array_new_length() { fail("out of memory"); }
void __throw_bad_function_call() { fail("internal error: an empty function was called"); }
void __throw_length_error(const char* reason) { fail(reason); }
void __throw_system_error(int) { fail("internal error: a lock was misused"); }
void __throw_logic_error(const char* reason) { fail(reason); }
void __throw_out_of_range(const char* reason) { fail(reason); }
void __throw_out_of_range_fmt(const char* reason, ...) { fail(reason); }
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
