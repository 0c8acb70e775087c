#include "memory.hpp"

#include "debug.hpp"
#include "last_iteration.hpp"

namespace heddle::gpu {
namespace {

struct alignas(16) Unit {
  char bytes[16];
};

/// Thread 0 runs the sequential code and so has a large stack. The others divide the rest.
struct Stacks {
  static constexpr uint32_t kMainUnits = 128;
  static constexpr uint32_t kOtherUnits = 384;
  Unit units[kMainUnits + kOtherUnits];
};

struct Stack {
  Unit* base;
  uint32_t capacity;
};

Stack own_stack() {
  Unit* units = hardware::shared<Stacks>().units;
  if (hardware::thread() == 0) return {units, Stacks::kMainUnits};
  const uint32_t share = min(Stacks::kOtherUnits / (hardware::threads() - 1), Stacks::kMainUnits);
  return {units + Stacks::kMainUnits + size_t{hardware::thread() - 1} * share, share};
}

size_t units_for(size_t size) { return pieces(max<size_t>(size, 1), sizeof(Unit)); }

[[gnu::always_inline]] void trace_allocation(const void* block, size_t size, Purpose purpose) {
  static constexpr const char* kTexts[] = {
      "allocates {u} bytes for a shared variable at {x}", "allocates {u} bytes for a task at {x}",
      "allocates {u} bytes for a loop at {x}", "allocates {u} bytes for an allocator at {x}"};
  trace(TraceCategory::kMemory, kTexts[static_cast<int>(purpose)], size, block);
}

[[gnu::always_inline]] void trace_release(const void* block, size_t size, Purpose purpose) {
  static constexpr const char* kTexts[] = {"frees {u} bytes of a shared variable at {x}",
                                           "frees {u} bytes of a task at {x}", "frees {u} bytes of a loop at {x}",
                                           "frees {u} bytes of an allocator at {x}"};
  trace(TraceCategory::kMemory, kTexts[static_cast<int>(purpose)], size, block);
}

/// All memory spaces are the heap, so an allocator is only an alignment. Handles up to this one are predefined, and
/// the rest add to it the width of their alignment in bits.
constexpr uintptr_t kLastPredefinedAllocator = 1024;

/// Precedes a block from an allocator.
struct Header {
  void* start;
  size_t size;
};

void* allocate_aligned(size_t alignment, size_t size, uintptr_t allocator) {
  HEDDLE_ASSERT(__builtin_popcountll(alignment) == 1, "the alignment {u} is not a power of two", alignment);
  if (allocator == 0) allocator = controls().allocator;
  if (allocator > kLastPredefinedAllocator) {
    alignment = max(alignment, size_t{1} << (allocator - kLastPredefinedAllocator - 1) % 64);
  }
  alignment = max(alignment, sizeof(Header));
  if (size == 0) return nullptr;
  char* start = size <= SIZE_MAX - alignment ? static_cast<char*>(hardware::malloc(size + alignment)) : nullptr;
  char* block = nullptr;
  if (start != nullptr) {
    block = __builtin_align_down(start + alignment, alignment);
    reinterpret_cast<Header*>(block)[-1] = {start, size};
  }
  trace_allocation(block, size, Purpose::kAllocator);
  return block;
}

void release_aligned(void* block) {
  if (block == nullptr) return;
  const Header header = static_cast<Header*>(block)[-1];
  trace_release(block, header.size, Purpose::kAllocator);
  hardware::free(header.start);
}

void* allocate_zeroed(size_t alignment, size_t count, size_t size, uintptr_t allocator) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return nullptr;
  void* block = allocate_aligned(alignment, bytes, allocator);
  return block != nullptr ? __builtin_memset(block, 0, bytes) : nullptr;
}

[[noreturn]] void fail_to_allocate(size_t size) {
  fail("the device's heap has no room for {u} more bytes; HEDDLE_DEVICE_HEAP sets its size", size);
}

/// For variables, whose code does not expect null.
void* require(void* block, size_t size) {
  if (block == nullptr && size != 0) fail_to_allocate(size);
  return block;
}

struct Trait {
  static constexpr int kAlignment = 2;
  int key;
  uintptr_t value;
};

uintptr_t make_allocator(int count, const Trait* traits) {
  uintptr_t alignment = 1;
  for (int i = 0; i < count; ++i) {
    if (traits[i].key == Trait::kAlignment && traits[i].value != UINTPTR_MAX) alignment = traits[i].value;
  }
  return kLastPredefinedAllocator + 64 - __builtin_clzll(max<uintptr_t>(alignment, 1));
}

}  // namespace

void* allocate(size_t size, Purpose purpose) {
  void* block = hardware::malloc(max<size_t>(size, 1));
  trace_allocation(block, size, purpose);
  if (block == nullptr) fail_to_allocate(size);
  return block;
}

void release(void* block, size_t size, Purpose purpose) {
  trace_release(block, size, purpose);
  hardware::free(block);
}

[[gnu::noinline]] void* push(size_t size, Purpose purpose) {
  const Stack stack = own_stack();
  const uint32_t used = context().stack_used;
  if (used + units_for(size) > stack.capacity) return allocate(size, purpose);
  context().stack_used = used + units_for(size);
  trace_allocation(stack.base + used, size, purpose);
  return stack.base + used;
}

[[gnu::noinline]] void pop(void* block, size_t size, Purpose purpose) {
  const Stack stack = own_stack();
  const size_t index = (reinterpret_cast<uintptr_t>(block) - reinterpret_cast<uintptr_t>(stack.base)) / sizeof(Unit);
  if (index >= stack.capacity) return release(block, size, purpose);
  trace_release(block, size, purpose);
  const bool is_latest = index + units_for(size) == context().stack_used;
  HEDDLE_ASSERT(is_latest, "the {u} bytes at {x} are freed out of order", size, block);
  if (is_latest) context().stack_used = index;
}

// LLVM knows these two names, and assumes that a call of them changes no other memory. So no call may remain.
HEDDLE_ENTRY [[gnu::always_inline]] void* __kmpc_alloc_shared(size_t size) {
  trace_call();
  LastIteration::note_allocation();
  return push(size, Purpose::kSharedVariable);
}

HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_free_shared(void* block, size_t size) {
  trace_call();
  pop(block, size, Purpose::kSharedVariable);
}

HEDDLE_ENTRY void* llvm_omp_target_dynamic_shared_alloc() { return hardware::dynamic_shared(); }

HEDDLE_ENTRY void* __kmpc_alloc(int32_t, size_t size, uintptr_t allocator) {
  trace_call();
  return require(allocate_aligned(1, size, allocator), size);
}

HEDDLE_ENTRY void* __kmpc_aligned_alloc(int32_t, size_t alignment, size_t size, uintptr_t allocator) {
  trace_call();
  return require(allocate_aligned(alignment, size, allocator), size);
}

HEDDLE_ENTRY void __kmpc_free(int32_t, void* block, uintptr_t) {
  trace_call();
  release_aligned(block);
}

HEDDLE_ENTRY uintptr_t __kmpc_init_allocator(int32_t, uintptr_t, int count, const Trait* traits) {
  return make_allocator(count, traits);
}
HEDDLE_ENTRY void __kmpc_destroy_allocator(int32_t, uintptr_t) {}

HEDDLE_ENTRY uintptr_t omp_init_allocator(uintptr_t, int count, const Trait* traits) {
  return make_allocator(count, traits);
}
HEDDLE_ENTRY void omp_destroy_allocator(uintptr_t) {}

HEDDLE_ENTRY uintptr_t omp_get_default_allocator() { return controls().allocator; }
HEDDLE_ENTRY void omp_set_default_allocator(uintptr_t allocator) { edit_controls().allocator = allocator; }

HEDDLE_ENTRY void* omp_alloc(size_t size, uintptr_t allocator) { return allocate_aligned(1, size, allocator); }
HEDDLE_ENTRY void* omp_aligned_alloc(size_t alignment, size_t size, uintptr_t allocator) {
  return allocate_aligned(alignment, size, allocator);
}
HEDDLE_ENTRY void* omp_calloc(size_t count, size_t size, uintptr_t allocator) {
  return allocate_zeroed(1, count, size, allocator);
}
HEDDLE_ENTRY void* omp_aligned_calloc(size_t alignment, size_t count, size_t size, uintptr_t allocator) {
  return allocate_zeroed(alignment, count, size, allocator);
}
HEDDLE_ENTRY void omp_free(void* block, uintptr_t) { release_aligned(block); }

HEDDLE_ENTRY void* omp_realloc(void* old, size_t size, uintptr_t allocator, uintptr_t) {
  void* block = allocate_aligned(1, size, allocator);
  if (block == nullptr && size != 0) return nullptr;
  if (block != nullptr && old != nullptr) __builtin_memcpy(block, old, min(size, static_cast<Header*>(old)[-1].size));
  release_aligned(old);
  return block;
}

}  // namespace heddle::gpu
