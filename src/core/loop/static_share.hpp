#pragma once

#include <cstdint>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "core/loop/iterations.hpp"
#include "events/events.hpp"

namespace heddle::core {

/// What a static schedule gives one thread or team, for a compiler whose own code steps from chunk to chunk.
struct StaticShare {
  /// Empty, and at the end of the loop, if it gets nothing.
  Chunk first;
  /// From one of its chunks to the next. With one chunk only, this just reaches the end of the loop, so that the
  /// program's arithmetic does not overflow however large the chunks are.
  std::uint64_t stride;
  bool has_last;
};

/// A `chunk` of zero gives each one block.
HEDDLE_INLINE StaticShare static_share(std::uint64_t count, std::uint64_t chunk, std::uint32_t index,
                                       std::uint32_t among) {
  if (chunk == 0) {
    const Chunk block = among == 1 ? Chunk{0, count} : EvenSplit(count, among).part(index);
    return {block, count - block.begin, !block.empty() && block.end == count};
  }
  const std::uint64_t chunks = divide_rounding_up(count, chunk);
  if (index >= chunks) return {{count, count}, 0, false};
  const Chunk first = nth_chunk(index, chunk, count);
  return {first, chunks - index > among ? chunk * among : count - first.begin, (chunks - 1) % among == index};
}

inline void announce_static_share(events::Work work, std::uint64_t count, const StaticShare& share,
                                  CodeAddress caller) {
  events::emit(&events::Listener::work, events::Edge::kBegin, work, count, caller);
  if (!share.first.empty()) events::emit(&events::Listener::chunk, share.first.begin, share.first.size());
}

}  // namespace heddle::core
