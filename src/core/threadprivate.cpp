#include "core/threadprivate.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <new>

#include "core/fork_safety.hpp"
#include "sync/once.hpp"

namespace heddle::core {
namespace {

struct Variable {
  void* original = nullptr;
  ThreadprivateLife life;
  /// Its value when any thread first used it, which is before the program can have changed it.
  std::vector<std::byte> initial_bytes;
};

struct Registry {
  sync::Mutex mutex;
  std::map<void*, std::uintptr_t> numbers;
  std::vector<Variable> variables{1};

  std::uintptr_t number_of(void* original) {
    const auto [entry, is_new] = numbers.try_emplace(original, variables.size());
    if (is_new) variables.push_back({original});
    return entry->second;
  }
};

constinit sync::Once registry_once;
constinit Registry* the_registry = nullptr;

Registry& registry() {
  registry_once.call([] {
    the_registry = new Registry;
    hold_across_fork(the_registry->mutex);
  });
  return *the_registry;
}

// The compiler does not say, but the original's address shows how far a copy may need to be aligned.
std::align_val_t alignment_like(void* original) {
  constexpr std::uintptr_t kLargest = 4096;
  const std::uintptr_t alignment = std::uintptr_t{1} << std::countr_zero(reinterpret_cast<std::uintptr_t>(original));
  return std::align_val_t{std::clamp<std::uintptr_t>(alignment, kCacheLine, kLargest)};
}

}  // namespace

void register_threadprivate(void* original, ThreadprivateLife life) {
  Registry& all = registry();
  const std::lock_guard lock(all.mutex);
  all.variables[all.number_of(original)].life = life;
}

void* make_threadprivate_copy(Thread& thread, void* original, std::size_t size, ThreadprivateCache& cache) {
  Registry& all = registry();
  std::unique_lock lock(all.mutex);
  const std::uintptr_t number = all.number_of(original);
  cache.store(number, std::memory_order_relaxed);
  std::vector<void*>& copies = thread.threadprivate_copies;
  if (copies.size() <= number) copies.resize(number + 1);
  if (copies[number] != nullptr) return copies[number];

  Variable& variable = all.variables[number];
  const auto* bytes = static_cast<const std::byte*>(original);
  if (variable.initial_bytes.size() < size) variable.initial_bytes.assign(bytes, bytes + size);
  if (thread.id == 0) return copies[number] = original;
  void* copy = copies[number] = operator new(size, alignment_like(original));
  std::memcpy(copy, variable.initial_bytes.data(), size);
  const ThreadprivateLife life = variable.life;
  lock.unlock();
  if (life.construct != nullptr) life.construct(copy);
  return copy;
}

void destroy_threadprivate_copies(Thread& thread) {
  std::vector<void*>& copies = thread.threadprivate_copies;
  for (; !copies.empty(); copies.pop_back()) {
    void* copy = copies.back();
    if (copy == nullptr || thread.id == 0) continue;
    std::unique_lock lock(registry().mutex);
    void* original = registry().variables[copies.size() - 1].original;
    const ThreadprivateLife life = registry().variables[copies.size() - 1].life;
    lock.unlock();
    if (life.destroy != nullptr) life.destroy(copy);
    operator delete(copy, alignment_like(original));
  }
}

}  // namespace heddle::core
