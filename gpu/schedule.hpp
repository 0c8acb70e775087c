#pragma once

#include <stdint.h>

namespace heddle::gpu {

/// A loop's schedule as the compilers encode it.
class Schedule {
 public:
  enum Kind : int32_t {
    kStaticChunked = 33,
    kStatic = 34,
    kDynamic = 35,
    kGuided = 36,
    kRuntime = 37,
    kAuto = 38,
    kSimdChunked = 45,
    kDistributeChunked = 91,
    kDistribute = 92,
  };

  explicit Schedule(int32_t code) : code_(code & ~kModifiers) {}

  bool ordered() const { return code_ >= kStaticChunked + kOrdered && code_ <= kAuto + kOrdered; }
  Kind kind() const { return static_cast<Kind>(ordered() ? code_ - kOrdered : code_); }

 private:
  static constexpr int32_t kOrdered = 32;
  static constexpr int32_t kModifiers = 3 << 29;

  int32_t code_;
};

}  // namespace heddle::gpu

/// The loop entry points exist for four types of counter: X(suffix, type, type of steps).
#define HEDDLE_FOR_EACH_COUNTER(X) \
  X(4, int32_t, int32_t) X(4u, uint32_t, int32_t) X(8, int64_t, int64_t) X(8u, uint64_t, int64_t)
