#pragma once

#include <cstdint>
#include <optional>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

/// A run of numbers that its owner takes from the front, and thieves from the back.
///
/// Invariant: the word holds the run minus its `initial` value, which every thread can work out. So zero means
/// untouched, and a thief can steal from an owner that has not arrived yet. No data travels with the numbers, so
/// nothing here needs an ordering.
class StealableRange {
 public:
  struct Run {
    std::uint32_t begin;
    std::uint32_t end;
  };
  static constexpr std::uint32_t kLargestEnd = INT32_MAX;

  /// For the owner. Once it fails, call `refill` before calling it again.
  HEDDLE_INLINE bool take(Run initial, std::uint32_t& number) {
    const Run run = unpack(word_.fetch_add(1, std::memory_order_relaxed) + pack(initial));
    number = run.begin;
    return run.begin < run.end;
  }

  /// For the owner, while the run is empty.
  void refill(Run initial, Run run) { word_.store(pack(run) - pack(initial), std::memory_order_relaxed); }

  /// The back half, or the last number.
  std::optional<Run> steal(Run initial) {
    std::uint64_t word = word_.load(std::memory_order_relaxed);
    while (true) {
      const Run run = unpack(word + pack(initial));
      if (run.begin >= run.end) return std::nullopt;
      const std::uint32_t middle = run.begin + (run.end - run.begin) / 2;
      if (word_.compare_exchange_weak(word, pack({run.begin, middle}) - pack(initial), std::memory_order_relaxed)) {
        return Run{middle, run.end};
      }
    }
  }

  /// While no other thread uses it.
  void reset() { word_.store(0, std::memory_order_relaxed); }

 private:
  static std::uint64_t pack(Run run) { return (std::uint64_t{run.end} << 32) | run.begin; }
  static Run unpack(std::uint64_t word) {
    return {static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32)};
  }

  Atomic<std::uint64_t> word_{0};
};

}  // namespace heddle::sync
