// The routines and directives that allocate.

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstddef>

#include "abi/memory/handles.hpp"
#include "base/compiler.hpp"
#include "base/text.hpp"
#include "core/memory/address_map.hpp"
#include "core/thread.hpp"
#include "os/report.hpp"

using namespace heddle;
using abi::allocator_for;
using abi::AllocatorHandle;
using core::Allocator;
using std::size_t;

namespace {

/// Compilers pass 0 for no wish.
size_t checked_alignment(size_t alignment) {
  if (alignment != 0 && !std::has_single_bit(alignment))
    os::fatal("an alignment of %zu is not a power of two", alignment);
  return std::max<size_t>(alignment, 1);
}

/// Saturates, so that the allocator's fallback deals with an overflow.
size_t product(size_t count, size_t size) {
  size_t total = 0;
  return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

/// The compiler's code does not look whether it got the memory.
void* allocate_variable(size_t alignment, size_t size, AllocatorHandle allocator) {
  void* memory = allocator_for(allocator).allocate(size, checked_alignment(alignment));
  if (memory == nullptr && size > 0) {
    os::fatal("out of memory: the allocator of a variable in an allocate clause or directive cannot provide %s bytes",
              with_commas(size).c_str());
  }
  return memory;
}

/// Fortran scalars that came from an allocator. Arrays have a flag for it in their descriptor.
constinit core::AddressMap<bool> fortran_scalars;

}  // namespace

HEDDLE_EXPORT AllocatorHandle omp_init_allocator(abi::SpaceHandle space, int count, const abi::AllocatorTrait* traits) {
  return abi::create_allocator(space, {traits, static_cast<size_t>(std::max(count, 0))});
}

HEDDLE_EXPORT void omp_destroy_allocator(AllocatorHandle allocator) { abi::destroy_allocator(allocator); }

HEDDLE_EXPORT void omp_set_default_allocator(AllocatorHandle allocator) {
  core::Thread::current().edit_controls().default_allocator =
      allocator != abi::kNullAllocator ? allocator : config::kDefaultAllocator;
}

HEDDLE_EXPORT AllocatorHandle omp_get_default_allocator() {
  return core::Thread::current().controls().default_allocator;
}

HEDDLE_EXPORT void* omp_alloc(size_t size, AllocatorHandle allocator) {
  return allocator_for(allocator).allocate(size);
}

HEDDLE_EXPORT void* omp_aligned_alloc(size_t alignment, size_t size, AllocatorHandle allocator) {
  return allocator_for(allocator).allocate(size, checked_alignment(alignment));
}

HEDDLE_EXPORT void* omp_calloc(size_t count, size_t size, AllocatorHandle allocator) {
  return allocator_for(allocator).allocate_zeroed(product(count, size));
}

HEDDLE_EXPORT void* omp_aligned_calloc(size_t alignment, size_t count, size_t size, AllocatorHandle allocator) {
  return allocator_for(allocator).allocate_zeroed(product(count, size), checked_alignment(alignment));
}

HEDDLE_EXPORT void* omp_realloc(void* memory, size_t size, AllocatorHandle allocator, AllocatorHandle /*its_own*/) {
  if (memory == nullptr) return omp_alloc(size, allocator);
  return Allocator::reallocate(memory, size, allocator != abi::kNullAllocator ? &allocator_for(allocator) : nullptr);
}

// Also GOMP_free and kmp_free.
HEDDLE_EXPORT void omp_free(void* memory, AllocatorHandle /*its_own*/) { Allocator::release(memory); }

HEDDLE_EXPORT void* GOMP_alloc(size_t alignment, size_t size, AllocatorHandle allocator) {
  return allocate_variable(alignment, size, allocator);
}

HEDDLE_EXPORT void GOMP_add_alloc(void* memory) {
  if (memory != nullptr) fortran_scalars.insert(memory, true);
}

// gfortran asks just before it frees or moves the scalar, so this also forgets it.
HEDDLE_EXPORT bool GOMP_is_alloc(void* memory) { return fortran_scalars.take(memory).has_value(); }

// Clang's forms take the thread's number first.
HEDDLE_EXPORT AllocatorHandle __kmpc_init_allocator(int, abi::SpaceHandle space, int count,
                                                    const abi::AllocatorTrait* traits) {
  return omp_init_allocator(space, count, traits);
}
HEDDLE_EXPORT void __kmpc_destroy_allocator(int, AllocatorHandle allocator) { omp_destroy_allocator(allocator); }
HEDDLE_EXPORT void __kmpc_set_default_allocator(int, AllocatorHandle allocator) {
  omp_set_default_allocator(allocator);
}
HEDDLE_EXPORT void* __kmpc_alloc(int, size_t size, AllocatorHandle allocator) {
  return allocate_variable(1, size, allocator);
}
HEDDLE_EXPORT void* __kmpc_aligned_alloc(int, size_t alignment, size_t size, AllocatorHandle allocator) {
  return allocate_variable(alignment, size, allocator);
}
HEDDLE_EXPORT void* __kmpc_calloc(int, size_t count, size_t size, AllocatorHandle allocator) {
  return omp_calloc(count, size, allocator);
}
HEDDLE_EXPORT void* __kmpc_realloc(int, void* memory, size_t size, AllocatorHandle allocator, AllocatorHandle its_own) {
  return omp_realloc(memory, size, allocator, its_own);
}
HEDDLE_EXPORT void __kmpc_free(int, void* memory, AllocatorHandle) { Allocator::release(memory); }

HEDDLE_EXPORT void* kmp_malloc(size_t size) { return omp_alloc(size, config::kDefaultAllocator); }
HEDDLE_EXPORT void* kmp_calloc(size_t count, size_t size) { return omp_calloc(count, size, config::kDefaultAllocator); }
HEDDLE_EXPORT void* kmp_realloc(void* memory, size_t size) {
  return omp_realloc(memory, size, config::kDefaultAllocator, config::kDefaultAllocator);
}
HEDDLE_EXPORT void* kmp_aligned_malloc(size_t size, size_t alignment) {
  if (std::has_single_bit(alignment)) return omp_aligned_alloc(alignment, size, config::kDefaultAllocator);
  errno = EINVAL;
  return nullptr;
}
