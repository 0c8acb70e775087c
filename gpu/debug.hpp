#pragma once

#include "state.hpp"

/// `Instrumentation` bits. A constant by the time that a kernel is optimised.
extern "C" const uint32_t __omp_rtl_debug_kind;

namespace heddle::gpu {

[[gnu::always_inline]] inline bool enabled(Instrumentation what) {
  return (__omp_rtl_debug_kind & what) != 0 && (__heddle_environment.instrumentation & what) != 0;
}

void write_trace(TraceCategory category, const char* text, uint32_t value_count, uint64_t first = 0,
                 uint64_t second = 0, uint64_t third = 0, uint64_t fourth = 0);

/// Hands the host a message made of the texts before the null one, and stops the kernel.
[[noreturn]] void stop_with(const char* const* texts, uint32_t value_count, uint64_t first = 0, uint64_t second = 0);

/// `text` is as in `Message`.
template <typename... Values>
[[gnu::always_inline]] inline void trace(TraceCategory category, const char* text, Values... values) {
  if (enabled(kTracing)) write_trace(category, text, sizeof...(values), (uint64_t)values...);
}

[[gnu::always_inline]] inline void trace_call(const char* function = __builtin_FUNCTION()) {
  trace(TraceCategory::kCalls, function);
}

template <typename... Values>
[[noreturn, gnu::always_inline]] inline void fail(const char* text, Values... values) {
  const char* const texts[] = {text, nullptr};
  stop_with(texts, sizeof...(values), (uint64_t)values...);
}

}  // namespace heddle::gpu

/// Evaluates nothing unless device asserts are on.
#define HEDDLE_ASSERT(condition, text, ...)                        \
  (!::heddle::gpu::enabled(::heddle::gpu::kAsserts) || (condition) \
       ? void()                                                    \
       : ::heddle::gpu::fail("device assert failed: " text __VA_OPT__(, ) __VA_ARGS__))
