#pragma once

#include "recordings/compare.hpp"

namespace heddle::recordings {

inline Memory memory_of(Recording& recording, Snapshot snapshot) {
  return [&recording, snapshot = std::move(snapshot)](std::uint64_t address, std::span<std::byte> bytes) {
    recording.read(snapshot, address, bytes);
  };
}

/// Before and after a launch that has output. Chunks that it left alone are never read.
inline MemoryPair memory_around(Recording& recording, const Launch& launch) {
  const Snapshot before = recording.before(launch);
  const Snapshot after = recording.after(launch);
  return {memory_of(recording, before), memory_of(recording, after),
          [=](Range part) { return piece_at(before, part.begin) == piece_at(after, part.begin); }};
}

}  // namespace heddle::recordings
