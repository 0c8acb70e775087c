#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

#include "base/compiler.hpp"

namespace heddle {

/// A growing array for scratch work on a hot path: up to `kInline` elements need no allocation.
template <typename T, std::size_t kInline>
  requires std::is_trivially_copyable_v<T>
class SmallVector {
 public:
  // Provided, so that `SmallVector list{}` does not clear the storage.
  SmallVector() {}
  SmallVector(const SmallVector&) = delete;
  SmallVector& operator=(const SmallVector&) = delete;
  ~SmallVector() { release(); }

  HEDDLE_INLINE T& push_back(T element) { return *std::construct_at(extend(1), element); }

  /// Adds `count` uninitialised elements, and gives the first.
  HEDDLE_INLINE T* extend(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(size_ + count);
    size_ += count;
    return data_ + (size_ - count);
  }

  void clear() { size_ = 0; }

  bool empty() const { return size_ == 0; }
  std::size_t size() const { return size_; }
  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& back() const { return data_[size_ - 1]; }
  T& operator[](std::size_t index) const { return data_[index]; }

 private:
  static constexpr std::size_t kElementSize = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer.

  [[gnu::noinline]] void grow(std::size_t needed) {
    const std::size_t capacity = std::max(needed, capacity_ * 4);
    void* larger = operator new(capacity * kElementSize);
    std::memcpy(larger, static_cast<const void*>(data_), size_ * kElementSize);
    release();
    data_ = static_cast<T*>(larger);
    capacity_ = capacity;
  }

  void release() {
    if (capacity_ != kInline) operator delete(static_cast<void*>(data_));
  }

  T* data_ = reinterpret_cast<T*>(storage_);
  std::size_t size_ = 0;
  std::size_t capacity_ = kInline;
  alignas(T) std::byte storage_[kInline * kElementSize];
};

}  // namespace heddle
