#pragma once

#include <cstdint>

namespace heddle::os {

/// Tells the processor that this is a spin loop.
inline void relax_processor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#else
  asm volatile("isb" ::: "memory");
#endif
}

/// Starts fetching a line that this thread is about to write.
inline void prefetch_for_write(const void* address) {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

/// A thread's rounding, denormal and trap settings, without its sticky exception flags.
class FloatingPointMode {
 public:
  bool operator==(const FloatingPointMode&) const = default;

#if defined(__x86_64__)
  static FloatingPointMode current() {
    FloatingPointMode mode;
    std::uint16_t x87;
    asm volatile("fnstcw %0" : "=m"(x87));
    mode.bits_ = (std::uint64_t{x87} << 32) | (__builtin_ia32_stmxcsr() & ~kSseFlags);
    return mode;
  }

  void install() const {
    const auto x87 = static_cast<std::uint16_t>(bits_ >> 32);
    asm volatile("fnclex; fldcw %0" : : "m"(x87));
    __builtin_ia32_ldmxcsr(static_cast<std::uint32_t>(bits_));
  }
#else
  static FloatingPointMode current() {
    FloatingPointMode mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode.bits_));
    return mode;
  }

  void install() const { asm volatile("msr fpcr, %0" : : "r"(bits_)); }
#endif

 private:
  static constexpr std::uint32_t kSseFlags = 0x3f;

  std::uint64_t bits_ = 0;
};

}  // namespace heddle::os
