// The parts of the C and C++ libraries that ordinary code reaches without asking. A program's own definitions win.
#include "debug.hpp"

#define HEDDLE_LIBC extern "C" [[gnu::weak]]

namespace heddle::gpu {
namespace {

/// Smith's method, which overflows only where the quotient does.
template <typename Complex, typename T>
Complex divide(T a, T b, T c, T d) {
  if (c == 0 && d == 0) return {a / c, b / c};
  if (__builtin_elementwise_abs(c) >= __builtin_elementwise_abs(d)) {
    const T ratio = d / c;
    return {(a + b * ratio) / (c + d * ratio), (b - a * ratio) / (c + d * ratio)};
  }
  const T ratio = c / d;
  return {(a * ratio + b) / (c * ratio + d), (b * ratio - a) / (c * ratio + d)};
}

/// Compiled code calls this only when the plain product is not a number. C wants an infinity if a factor is one.
template <typename Complex, typename T>
Complex multiply(T a, T b, T c, T d) {
  T scale = 1;
  const auto reduce_to_direction = [&scale](T& real, T& imaginary) {
    if (!__builtin_isinf(real) && !__builtin_isinf(imaginary)) return;
    real = __builtin_elementwise_copysign(T(__builtin_isinf(real) ? 1 : 0), real);
    imaginary = __builtin_elementwise_copysign(T(__builtin_isinf(imaginary) ? 1 : 0), imaginary);
    scale = __builtin_inff();
  };
  reduce_to_direction(a, b);
  reduce_to_direction(c, d);
  return {scale * (a * c - b * d), scale * (a * d + b * c)};
}

void* allocate_object(size_t size) {
  void* block = hardware::malloc(max<size_t>(size, 1));
  if (block == nullptr) fail("operator new found no room for {u} bytes; HEDDLE_DEVICE_HEAP sets the heap's size", size);
  return block;
}

}  // namespace

HEDDLE_LIBC void __assert_fail(const char* condition, const char* file, unsigned line, const char* function) {
  char digits[11] = {};
  char* number = digits + 10;
  do {
    *--number = static_cast<char>('0' + line % 10);
  } while ((line /= 10) != 0);
  const char* const texts[] = {"assertion '", condition, "' failed at ", file, ":", number, " in ", function, nullptr};
  stop_with(texts, 0);
}

HEDDLE_LIBC void abort() { fail("the program called abort"); }
// A function's static variables are never destroyed.
HEDDLE_LIBC int __cxa_atexit(void (*)(void*), void*, void*) { return 0; }
HEDDLE_LIBC int atexit(void (*)()) { return 0; }
HEDDLE_LIBC void __cxa_pure_virtual() { fail("the program called a pure virtual function"); }

HEDDLE_LIBC int puts(const char* text) { return hardware::vprintf("%s\n", static_cast<void*>(&text)); }

HEDDLE_LIBC int putchar(int character) {
  hardware::vprintf("%c", &character);
  return character;
}

HEDDLE_ENTRY void __kmpc_error(Location*, int severity, const char* message) {
  constexpr int kFatal = 2;
  if (message == nullptr) message = "";
  const char* const texts[] = {"error directive: ", message, nullptr};
  if (severity == kFatal) stop_with(texts, 0);
  hardware::vprintf("heddle: warning: error directive: %s\n", static_cast<void*>(&message));
}

HEDDLE_LIBC size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != 0) ++length;
  return length;
}

HEDDLE_LIBC int strncmp(const char* left, const char* right, size_t most) {
  for (size_t i = 0; i < most; ++i) {
    if (left[i] == 0 || left[i] != right[i]) return static_cast<uint8_t>(left[i]) - static_cast<uint8_t>(right[i]);
  }
  return 0;
}

HEDDLE_LIBC int strcmp(const char* left, const char* right) { return strncmp(left, right, SIZE_MAX); }

HEDDLE_LIBC char* strncpy(char* to, const char* from, size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] = *from != 0 ? *from++ : '\0';
  return to;
}

HEDDLE_LIBC char* strcpy(char* to, const char* from) { return strncpy(to, from, strlen(from) + 1); }

HEDDLE_LIBC const void* memchr(const void* bytes, int wanted, size_t size) {
  for (const auto* next = static_cast<const uint8_t*>(bytes); size != 0; ++next, --size) {
    if (*next == static_cast<uint8_t>(wanted)) return next;
  }
  return nullptr;
}

HEDDLE_LIBC const void* strchr(const char* text, int wanted) { return memchr(text, wanted, strlen(text) + 1); }

HEDDLE_LIBC int memcmp(const void* left, const void* right, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const int difference = static_cast<const uint8_t*>(left)[i] - static_cast<const uint8_t*>(right)[i];
    if (difference != 0) return difference;
  }
  return 0;
}

HEDDLE_LIBC _Complex float __mulsc3(float a, float b, float c, float d) { return multiply<_Complex float>(a, b, c, d); }
HEDDLE_LIBC _Complex float __divsc3(float a, float b, float c, float d) { return divide<_Complex float>(a, b, c, d); }
HEDDLE_LIBC _Complex double __muldc3(double a, double b, double c, double d) {
  return multiply<_Complex double>(a, b, c, d);
}
HEDDLE_LIBC _Complex double __divdc3(double a, double b, double c, double d) {
  return divide<_Complex double>(a, b, c, d);
}

}  // namespace heddle::gpu

[[gnu::weak]] void* operator new(size_t size) { return heddle::gpu::allocate_object(size); }
[[gnu::weak]] void* operator new[](size_t size) { return heddle::gpu::allocate_object(size); }
[[gnu::weak]] void operator delete(void* block) noexcept { heddle::gpu::hardware::free(block); }
[[gnu::weak]] void operator delete[](void* block) noexcept { heddle::gpu::hardware::free(block); }
[[gnu::weak]] void operator delete(void* block, size_t) noexcept { heddle::gpu::hardware::free(block); }
[[gnu::weak]] void operator delete[](void* block, size_t) noexcept { heddle::gpu::hardware::free(block); }
