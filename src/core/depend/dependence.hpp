#pragma once

#include <cstdint>
#include <span>

namespace heddle::core {

enum class DependenceKind : std::uint8_t {
  kOut,  ///< Also `inout`.
  kIn,
  kInoutSet,
  kMutexInoutSet,
  kAllMemory,  ///< The address does not matter.
};

struct Dependence {
  const void* address;
  DependenceKind kind;
};

using Dependences = std::span<const Dependence>;

}  // namespace heddle::core
