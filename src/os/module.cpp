#include "os/module.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <climits>
#include <cstdlib>
#include <ctime>
#include <functional>

#include "base/text.hpp"
#include "os/parts.hpp"
#include "os/report.hpp"

// The linker defines both for each file.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _etext[];

namespace heddle::os {
namespace {

/// A child that is forked in the middle of a `dlopen` dies in its own next one. So loads share this lock, and `fork`
/// takes it alone. Each gives up in time, as the other may be waiting for the loader's lock, which a constructor has.
/// That is why `core::hold_across_fork`, which waits for ever, would not do.
constinit pthread_rwlock_t loads = PTHREAD_RWLOCK_INITIALIZER;
constinit std::atomic<pthread_t> forking_thread{};
/// Set while a thread shares the lock. A constructor that it runs may fork, and must not wait for it.
constinit pthread_key_t loading{};

bool is_loading() { return pthread_getspecific(loading) != nullptr; }

bool lock_loads(int (*lock)(pthread_rwlock_t*, const timespec*)) {
  constexpr time_t kPatienceSeconds = 5;
  const timespec deadline{std::time(nullptr) + kPatienceSeconds, 0};
  return lock(&loads, &deadline) == 0;
}

void guard_forks() {
  if (pthread_key_create(&loading, nullptr) != 0) fatal("out of thread-specific keys");
  // Relaxed: a thread looks only for what it stored itself.
  const auto before = [] {
    if (!is_loading() && lock_loads(pthread_rwlock_timedwrlock))
      forking_thread.store(pthread_self(), std::memory_order_relaxed);
  };
  const auto in_parent = [] {
    pthread_t self = pthread_self();
    if (forking_thread.compare_exchange_strong(self, {}, std::memory_order_relaxed)) pthread_rwlock_unlock(&loads);
  };
  pthread_atfork(before, in_parent, [] {
    pthread_rwlock_init(&loads, nullptr);
    if (is_loading()) pthread_rwlock_rdlock(&loads);
    forking_thread.store({}, std::memory_order_relaxed);
  });
}

}  // namespace

void between_forks(FunctionRef<void()> load) {
  static constinit pthread_once_t guarded = PTHREAD_ONCE_INIT;
  pthread_once(&guarded, guard_forks);
  if (is_loading() || !lock_loads(pthread_rwlock_timedrdlock)) return load();
  pthread_setspecific(loading, &loads);
  load();
  pthread_setspecific(loading, nullptr);
  pthread_rwlock_unlock(&loads);
}

bool is_own_code(const void* address) {
  return !std::less<const void*>()(address, __ehdr_start) && std::less<const void*>()(address, _etext);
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
  void* module = nullptr;
  between_forks([&] { module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL); });
  void* address = module != nullptr ? dlsym(module, symbol) : nullptr;
  if (address == nullptr)
    return Error{format("cannot load Heddle's '%s' module: %s\n  hint: %s", name, dlerror(), how_to_install(name))};
  return address;
}

}  // namespace heddle::os
