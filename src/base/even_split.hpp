#pragma once

#include <algorithm>
#include <cstdint>

namespace heddle {

/// Things by number, from `begin` up to but not including `end`.
struct Chunk {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool empty() const { return begin == end; }
  std::uint64_t size() const { return end - begin; }
};

/// Cuts a number of things into consecutive parts whose sizes differ by one at most, the larger ones first.
class EvenSplit {
 public:
  constexpr EvenSplit() = default;
  constexpr EvenSplit(std::uint64_t count, std::uint64_t parts) : size_(count / parts), larger_(count % parts) {}

  constexpr Chunk part(std::uint64_t index) const { return {first_of(index), first_of(index + 1)}; }

  constexpr std::uint64_t first_of(std::uint64_t index) const { return index * size_ + std::min(index, larger_); }

  /// Which part a thing is in.
  constexpr std::uint64_t group_of(std::uint64_t thing) const {
    return thing < larger_ * (size_ + 1) ? thing / (size_ + 1) : (thing - larger_) / size_;
  }

 private:
  std::uint64_t size_ = 0;
  std::uint64_t larger_ = 0;
};

}  // namespace heddle
