#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "base/compiler.hpp"
#include "core/loop/shared_block.hpp"
#include "sync/range.hpp"

namespace heddle::core {

struct Member;

/// What a team shares for one worksharing construct. All zero is the state in which every construct begins, so
/// nobody sets it up and nobody waits for that.
struct alignas(kFalseSharingRange) Workshare {
  /// The next chunk or iteration to hand out.
  std::atomic<std::uint64_t> next{0};
  /// In an ordered loop: the iteration whose turn it is.
  std::atomic<std::uint64_t> turn{0};
  SharedBlock::Handover block;

  void reset();
};

/// One member's way through its team's ring of workshares. With `nowait`, members can be at different constructs.
///
/// Invariant: the ring has three laps. As a member begins a lap it clears its part of the lap after, and it begins a
/// lap only when all have begun the one before. So all have left the slots that it clears, and all have cleared the
/// slots that it uses. A barrier gives the same assurance for nothing, so members rarely look at each other.
class WorkshareCursor {
 public:
  static constexpr std::uint32_t kLap = 8;
  static constexpr std::uint32_t kSlots = 3 * kLap;

  /// The slot for the next construct, which is the member's only until it enters another. Every member must enter
  /// every construct.
  HEDDLE_INLINE std::uint32_t enter(Member& member) {
    if (entered_ % kLap == 0) [[unlikely]]
      begin_lap(member);
    return static_cast<std::uint32_t>(entered_++ % kSlots);
  }

  /// All members have entered as many constructs as this one.
  void note_barrier() { entered_by_all_ = entered_; }

  bool was_used() const { return entered_ != 0; }
  /// While the member is outside any region.
  void reset();

  sync::StealableRange& range(std::uint32_t slot) { return ranges_[slot]; }

 private:
  void begin_lap(Member& member);

  std::uint64_t entered_ = 0;
  std::uint64_t entered_by_all_ = 0;
  std::atomic<std::uint64_t> laps_begun_{0};
  alignas(kFalseSharingRange) std::array<sync::StealableRange, kSlots> ranges_;
};

}  // namespace heddle::core
