// What the compilers call for an atomic access that no instruction is wide enough for, as to a complex number.
#include "lock.hpp"

namespace heddle::gpu {
namespace {

constexpr size_t kLocks = 256;
Lock locks[kLocks];

class Guard {
 public:
  explicit Guard(const void* object) : lock_(locks[reinterpret_cast<uintptr_t>(object) / 16 % kLocks]) {
    lock_.acquire();
  }
  ~Guard() { lock_.release(); }

 private:
  Lock& lock_;
};

}  // namespace

// The names are those of builtins, which C++ cannot define.
void load_atomically(size_t size, void* object, void* result, int) asm("__atomic_load");
void store_atomically(size_t size, void* object, void* value, int) asm("__atomic_store");
void exchange_atomically(size_t size, void* object, void* value, void* result, int) asm("__atomic_exchange");
bool replace_atomically(size_t size, void* object, void* expected, void* desired, int,
                        int) asm("__atomic_compare_exchange");

void load_atomically(size_t size, void* object, void* result, int) {
  const Guard guard(object);
  __builtin_memcpy(result, object, size);
}

void store_atomically(size_t size, void* object, void* value, int) {
  const Guard guard(object);
  __builtin_memcpy(object, value, size);
}

void exchange_atomically(size_t size, void* object, void* value, void* result, int) {
  const Guard guard(object);
  for (size_t i = 0; i < size; ++i) {  // `value` and `result` may be one variable.
    const char old = static_cast<char*>(object)[i];
    static_cast<char*>(object)[i] = static_cast<char*>(value)[i];
    static_cast<char*>(result)[i] = old;
  }
}

bool replace_atomically(size_t size, void* object, void* expected, void* desired, int, int) {
  const Guard guard(object);
  const bool matches = __builtin_memcmp(object, expected, size) == 0;
  __builtin_memcpy(matches ? object : expected, matches ? desired : object, size);
  return matches;
}

/// What C++ keeps beside a function's static variable. Compiled code reads the first byte itself, and acquires it.
struct StaticGuard {
  uint32_t constructed;
  uint32_t claimed;
};

extern "C" [[gnu::weak]] int __cxa_guard_acquire(StaticGuard* guard) {
  if (hardware::replace(guard->claimed, 0U, 1U)) return 1;
  hardware::await<hardware::kDevice>(guard->constructed, 1U);
  return 0;
}

extern "C" [[gnu::weak]] void __cxa_guard_release(StaticGuard* guard) {
  hardware::publish<hardware::kDevice>(guard->constructed, 1U);
}

}  // namespace heddle::gpu
