// Threadprivate variables, as Flang has them, and Clang with -fnoopenmp-use-tls.

#include "core/threadprivate.hpp"

#include <cstddef>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"

using namespace heddle;
using kmpc::Location;
using kmpc::ThreadId;

HEDDLE_EXPORT void* __kmpc_threadprivate_cached(const Location*, ThreadId, void* original, std::size_t size,
                                                core::ThreadprivateCache* cache) {
  return core::threadprivate_copy(core::Thread::current(), original, size, *cache);
}

HEDDLE_EXPORT void* __kmpc_threadprivate(const Location*, ThreadId, void* original, std::size_t size) {
  core::ThreadprivateCache cache{0};
  return core::threadprivate_copy(core::Thread::current(), original, size, cache);
}

HEDDLE_EXPORT void __kmpc_threadprivate_register(const Location*, void* original, void* (*construct)(void*),
                                                 void* /*copy*/, void (*destroy)(void*)) {
  core::register_threadprivate(original, {construct, destroy});
}
