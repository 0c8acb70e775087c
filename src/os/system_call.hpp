#pragma once

namespace heddle::os {

/// For code that cannot link libc. Gives the kernel's result, which is minus the error number on failure.
inline long system_call(long number, long first, long second = 0, long third = 0) {
#if defined(__x86_64__)
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = first;
  register long x1 asm("x1") = second;
  register long x2 asm("x2") = third;
  asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
#endif
}

}  // namespace heddle::os
