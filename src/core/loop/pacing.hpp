#pragma once

#include <algorithm>
#include <cstdint>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::core {

/// Holds a member back from a shared counter while its chunks take less time than moving the counter's line does.
/// A teammate then keeps the line, and gets through the chunks sooner than both would.
class CounterPacing {
 public:
  void begin_loop() {
    chunks_until_timed_ = 1;
    began_ns_ = 0;
  }

  /// Before the member asks for a chunk.
  HEDDLE_INLINE void end_chunk() {
    if (began_ns_ != 0) [[unlikely]]
      judge_chunk();
  }

  /// For a chunk that follows one of a teammate's.
  HEDDLE_INLINE void begin_contested_chunk(std::uint64_t chunks_left) {
    if (--chunks_until_timed_ != 0) return;
    chunks_until_timed_ = kChunksBetweenTimings;
    if (chunks_left < kChunksInPoll * 4) return;
    // No longer than the rest of the loop can take.
    rest_ = static_cast<std::uint32_t>(std::min(chunks_left / kChunksInPoll, kLongestRest));
    began_ns_ = sync::now_ns();
  }

 private:
  // With one reading of the clock.
  static constexpr std::uint64_t kTinyChunkNs = 60;
  static constexpr std::uint64_t kChunksInPoll = 3;
  static constexpr std::uint64_t kLongestRest = 128;
  static constexpr std::uint32_t kChunksBetweenTimings = 64;

  void judge_chunk() {
    if (sync::now_ns() - began_ns_ < kTinyChunkNs) {
      for (; rest_ > 0; --rest_) sync::relax_processor();
      chunks_until_timed_ = 1;
    }
    began_ns_ = 0;
  }

  std::uint64_t began_ns_ = 0;
  std::uint32_t chunks_until_timed_ = 0;
  std::uint32_t rest_ = 0;
};

}  // namespace heddle::core
