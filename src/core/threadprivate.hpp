#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"
#include "core/thread.hpp"

/// Threadprivate variables for compilers that do not put them in thread-local storage.
namespace heddle::core {

/// How to make and end a copy that is an object. Either may be null.
struct ThreadprivateLife {
  void* (*construct)(void* copy) = nullptr;
  void (*destroy)(void* copy) = nullptr;
};

void register_threadprivate(void* original, ThreadprivateLife life);

/// A word of the program's, zero at first, in which the runtime notes the variable's number.
using ThreadprivateCache = std::atomic<std::uintptr_t>;

void* make_threadprivate_copy(Thread& thread, void* original, std::size_t size, ThreadprivateCache& cache);

/// The first thread to use OpenMP has the original.
HEDDLE_INLINE void* threadprivate_copy(Thread& thread, void* original, std::size_t size, ThreadprivateCache& cache) {
  // Only the number itself matters. No variable has number zero.
  const std::uintptr_t number = cache.load(std::memory_order_relaxed);
  const std::vector<void*>& copies = thread.threadprivate_copies;
  if (number < copies.size() && copies[number] != nullptr) [[likely]]
    return copies[number];
  return make_threadprivate_copy(thread, original, size, cache);
}

void destroy_threadprivate_copies(Thread& thread);

}  // namespace heddle::core
