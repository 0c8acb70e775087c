// The atomic operations that a compiler leaves to the library: __kmpc_atomic_TYPE_OPERATION[_cpt][_rev][_OPERAND].
// "cpt" also gives the old or the new value, "rev" swaps the operands, and OPERAND is the type of a wider operand.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

#include "base/compiler.hpp"

extern "C" void GOMP_atomic_start();
extern "C" void GOMP_atomic_end();

namespace {

// Named as in the symbols.
using fixed1 = std::int8_t;
using fixed2 = std::int16_t;
using fixed4 = std::int32_t;
using fixed8 = std::int64_t;
using fixed1u = std::uint8_t;
using fixed2u = std::uint16_t;
using fixed4u = std::uint32_t;
using fixed8u = std::uint64_t;
using float4 = float;
using float8 = double;
using float10 = long double;
using cmplx4 = __complex__ float;
using cmplx8 = __complex__ double;
using cmplx10 = __complex__ long double;
#ifdef __SIZEOF_FLOAT128__
using float16 = __float128;
typedef __complex__ float __attribute__((mode(TC))) cmplx16;  // NOLINT(modernize-use-using): GCC needs a typedef.
#else
using float16 = long double;
using cmplx16 = __complex__ long double;
#endif
using fp = float16;

// The operations, named as in the symbols.
namespace apply {
constexpr std::plus add;
constexpr std::minus sub;
constexpr std::multiplies mul;
constexpr std::divides div;
constexpr std::bit_and andb;
constexpr std::bit_or orb;
constexpr std::bit_xor neqv;
constexpr std::logical_and andl;
constexpr std::logical_or orl;
constexpr auto eqv = [](auto x, auto y) { return x ^ ~y; };
constexpr auto shl = [](auto x, auto y) { return x << y; };
constexpr auto shr = [](auto x, auto y) { return x >> y; };
constexpr auto min = [](auto x, auto y) { return std::min(x, y); };
constexpr auto max = [](auto x, auto y) { return std::max(x, y); };
}  // namespace apply

/// Holds the lock that GCC's code takes for wide atomics, so that code from both compilers can share a variable.
struct AtomicSection {
  AtomicSection() { GOMP_atomic_start(); }
  ~AtomicSection() { GOMP_atomic_end(); }
};

template <typename T>
struct Change {
  T before;
  T after;

  T captured(int wants_after) const { return wants_after != 0 ? after : before; }
};

/// A value that the processor can load and swap whole.
template <typename T>
struct alignas(sizeof(T)) Cell {
  T value;
};

template <typename T>
bool is_aligned(const T* target) {
  return reinterpret_cast<std::uintptr_t>(target) % sizeof(T) == 0;
}

template <typename T>
T read(T* target) {
  if constexpr (sizeof(T) <= 8) {
    if (Cell<T> seen; is_aligned(target)) {
      __atomic_load(reinterpret_cast<Cell<T>*>(target), &seen, __ATOMIC_SEQ_CST);
      return seen.value;
    }
  }
  const AtomicSection section;
  return *target;
}

/// Replaces `*target` by `next(*target)`: with compare-and-swap where the processor has one, as inlined code would.
template <typename T, typename Next>
Change<T> update(T* target, Next next) {
  if constexpr (sizeof(T) <= 8) {
    if (is_aligned(target)) {
      auto* cell = reinterpret_cast<Cell<T>*>(target);
      Cell<T> before{read(target)}, after;
      do after.value = static_cast<T>(next(before.value));
      while (!__atomic_compare_exchange(cell, &before, &after, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
      return {before.value, after.value};
    }
  }
  const AtomicSection section;
  const T before = *target;
  *target = static_cast<T>(next(before));
  return {before, *target};
}

/// For types that only the compiler knows. `combine(result, x, operand)` may overwrite `x`.
using Combine = void (*)(void*, void*, void*);

template <std::size_t kSize>
void update_opaque(void* target, void* operand, Combine combine) {
  if constexpr (kSize <= 8) {
    using Bytes = std::array<char, kSize>;
    update(static_cast<Bytes*>(target), [&](const Bytes& current) {
      alignas(kSize) Bytes value = current;
      combine(&value, &value, operand);
      return value;
    });
  } else {
    const AtomicSection section;
    combine(target, target, operand);
  }
}

/// Gives the value that was there.
template <typename T>
T compare_and_swap(T* target, T expected, T desired) {
  __atomic_compare_exchange_n(target, &expected, desired, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return expected;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define ENTRY(Result, name, ...) HEDDLE_EXPORT Result __kmpc_atomic_##name(const void*, int, __VA_ARGS__)

#define FORWARD(operation, Y) [y](auto old) { return apply::operation(static_cast<Y>(old), y); }
#define REVERSE(operation, Y) [y](auto old) { return apply::operation(y, static_cast<Y>(old)); }

#define UPDATE(T, name, Y, next) \
  ENTRY(void, T##_##name, T* x, Y y) { update(x, next); }
#define CAPTURE(T, name, Y, next) \
  ENTRY(T, T##_##name, T* x, Y y, int after) { return update(x, next).captured(after); }
#define SWAP(T)                                    \
  ENTRY(T, T##_swp, T* x, T y) {                   \
    return update(x, [y](T) { return y; }).before; \
  }

// A complex of two floats comes back through a pointer, because compilers disagree on how to return one.
#define CAPTURE_INTO(T, name, Y, next) \
  ENTRY(void, T##_##name, T* x, Y y, T* result, int after) { *result = update(x, next).captured(after); }
#define SWAP_INTO(T)                                  \
  ENTRY(void, T##_swp, T* x, T y, T* result) {        \
    *result = update(x, [y](T) { return y; }).before; \
  }

#define COMMUTATIVE(T, operation, Y, suffix, Capture)    \
  UPDATE(T, operation##suffix, Y, FORWARD(operation, Y)) \
  Capture(T, operation##_cpt##suffix, Y, FORWARD(operation, Y))
#define ORDERED(T, operation, Y, suffix, Capture)              \
  COMMUTATIVE(T, operation, Y, suffix, Capture)                \
  UPDATE(T, operation##_rev##suffix, Y, REVERSE(operation, Y)) \
  Capture(T, operation##_cpt_rev##suffix, Y, REVERSE(operation, Y))

#define ARITHMETIC(T, Y, suffix, Capture) \
  COMMUTATIVE(T, add, Y, suffix, Capture) \
  COMMUTATIVE(T, mul, Y, suffix, Capture) \
  ORDERED(T, sub, Y, suffix, Capture)     \
  ORDERED(T, div, Y, suffix, Capture)

#define WIDER(T, operation, Y) UPDATE(T, operation##_##Y, Y, FORWARD(operation, Y))

#define NUMBER(T, Capture, Swap) \
  ARITHMETIC(T, T, , Capture)    \
  Swap(T) UPDATE(T, wr, T, [y](T) { return y; }) ENTRY(T, T##_rd, T* x) { return read(x); }

#define REAL(T)                     \
  NUMBER(T, CAPTURE, SWAP)          \
  COMMUTATIVE(T, min, T, , CAPTURE) \
  COMMUTATIVE(T, max, T, , CAPTURE)

#define INTEGER(T)                         \
  REAL(T)                                  \
  COMMUTATIVE(T, andb, T, , CAPTURE)       \
  COMMUTATIVE(T, orb, T, , CAPTURE)        \
  COMMUTATIVE(T, andl, T, , CAPTURE)       \
  COMMUTATIVE(T, orl, T, , CAPTURE)        \
  COMMUTATIVE(T, eqv, T, , CAPTURE)        \
  COMMUTATIVE(T, neqv, T, , CAPTURE)       \
  UPDATE(T, xor, T, FORWARD(neqv, T))      \
  CAPTURE(T, xor_cpt, T, FORWARD(neqv, T)) \
  ORDERED(T, shl, T, , CAPTURE)            \
  ORDERED(T, shr, T, , CAPTURE)            \
  ORDERED(T##u, div, T##u, , CAPTURE)      \
  ORDERED(T##u, shr, T##u, , CAPTURE)      \
  ARITHMETIC(T, fp, _fp, CAPTURE)          \
  ARITHMETIC(T##u, fp, _fp, CAPTURE)       \
  WIDER(T, mul, float8)                    \
  WIDER(T, div, float8)

#define COMPARE(size, T)                                                                                     \
  ENTRY(T, val_##size##_cas, T* x, T expected, T desired) { return compare_and_swap(x, expected, desired); } \
  ENTRY(bool, bool_##size##_cas, T* x, T expected, T desired) {                                              \
    return compare_and_swap(x, expected, desired) == expected;                                               \
  }                                                                                                          \
  ENTRY(T, val_##size##_cas_cpt, T* x, T expected, T desired, T* after) {                                    \
    const T before = compare_and_swap(x, expected, desired);                                                 \
    *after = before == expected ? desired : before;                                                          \
    return before;                                                                                           \
  }                                                                                                          \
  ENTRY(bool, bool_##size##_cas_cpt, T* x, T expected, T desired, T* if_failed) {                            \
    const T before = compare_and_swap(x, expected, desired);                                                 \
    if (before != expected) *if_failed = before;                                                             \
    return before == expected;                                                                               \
  }

#define OPAQUE(size) \
  ENTRY(void, size, void* x, void* operand, Combine combine) { update_opaque<size>(x, operand, combine); }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTEGER(fixed1) INTEGER(fixed2) INTEGER(fixed4) INTEGER(fixed8)
REAL(float4) REAL(float8) REAL(float10) REAL(float16)
ARITHMETIC(float4, fp, _fp, CAPTURE) ARITHMETIC(float8, fp, _fp, CAPTURE) ARITHMETIC(float10, fp, _fp, CAPTURE)
WIDER(float4, add, float8) WIDER(float4, sub, float8) WIDER(float4, mul, float8) WIDER(float4, div, float8)
NUMBER(cmplx4, CAPTURE_INTO, SWAP_INTO) NUMBER(cmplx8, CAPTURE, SWAP)
NUMBER(cmplx10, CAPTURE, SWAP) NUMBER(cmplx16, CAPTURE, SWAP)
WIDER(cmplx4, add, cmplx8) WIDER(cmplx4, sub, cmplx8) WIDER(cmplx4, mul, cmplx8) WIDER(cmplx4, div, cmplx8)
COMPARE(1, fixed1) COMPARE(2, fixed2) COMPARE(4, fixed4) COMPARE(8, fixed8)
OPAQUE(1) OPAQUE(2) OPAQUE(4) OPAQUE(8) OPAQUE(10) OPAQUE(16) OPAQUE(20) OPAQUE(32)
    // clang-format on
