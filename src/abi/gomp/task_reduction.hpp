#pragma once

#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"
#include "core/thread.hpp"

namespace heddle::gomp {

/// GCC's description of a construct's task reductions. The runtime supplies a zeroed block for each thread, and the
/// program's own code initialises and combines the copies in them.
struct Reductions {
  struct Variable {
    void* original;
    std::size_t offset;  ///< In a block. The variables are in rising order of it.
    std::uintptr_t unused;
  };

  std::size_t count;
  std::size_t block_size;
  union {
    std::size_t alignment;  ///< On the way in.
    std::byte* blocks;      ///< On the way out. Null tells the program that there is nothing to combine.
  };
  std::uintptr_t allocator;
  /// Another description for the same construct, or null.
  Reductions* next;
  std::uintptr_t unused[2];

  const Variable* variables() const { return reinterpret_cast<const Variable*>(this + 1); }
};

/// For the current taskgroup. The program frees the blocks with `GOMP_taskgroup_reduction_unregister`.
void register_reductions(core::Thread& thread, Reductions& reductions);

/// For a worksharing construct, where each thread has a description of its own and all share the blocks.
void register_workshare_reductions(core::Thread& thread, Reductions& reductions, CodeAddress caller);

}  // namespace heddle::gomp
