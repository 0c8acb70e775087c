// The few functions of libc that std::string_view and the compiler call.

#include <cstddef>

extern "C" {

std::size_t strlen(const char* text) {
  std::size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

int memcmp(const void* left, const void* right, std::size_t size) {
  for (std::size_t index = 0; index < size; ++index) {
    const int difference =
        static_cast<const unsigned char*>(left)[index] - static_cast<const unsigned char*>(right)[index];
    if (difference != 0) return difference;
  }
  return 0;
}

int bcmp(const void* left, const void* right, std::size_t size) { return memcmp(left, right, size); }

const void* memchr(const void* bytes, int wanted, std::size_t size) {
  for (const auto* byte = static_cast<const unsigned char*>(bytes); size != 0; --size, ++byte) {
    if (*byte == static_cast<unsigned char>(wanted)) return byte;
  }
  return nullptr;
}

void* memcpy(void* target, const void* source, std::size_t size) {
  for (std::size_t index = 0; index < size; ++index) {
    static_cast<char*>(target)[index] = static_cast<const char*>(source)[index];
  }
  return target;
}

}  // extern "C"
