#include "core/loop/workshare.hpp"

#include "core/team/team.hpp"
#include "core/team/waiting.hpp"

namespace heddle::core {

void Workshare::reset() {
  next.store(0, std::memory_order_relaxed);
  turn.store(0, std::memory_order_relaxed);
  block.reset();
}

void WorkshareCursor::reset() {
  entered_ = entered_by_all_ = 0;
  laps_begun_.store(0, std::memory_order_relaxed);
  for (sync::StealableRange& range : ranges_) range.reset();
}

void WorkshareCursor::begin_lap(Member& member) {
  Team& team = *member.team;
  const std::uint64_t lap = entered_ / kLap;
  if (entered_by_all_ + kLap <= entered_) {
    for (const Seat& seat : member.seats) {
      // Acquire: pairs with the store below.
      const auto has_begun = [&] { return seat.member->workshares.laps_begun_.load(std::memory_order_acquire) >= lap; };
      // In a cancelled region some members never get there, and the slots stay as they are.
      if (!await_teammates(member, has_begun)) return;
    }
  }
  const std::uint32_t first = (entered_ + kLap) % kSlots;
  for (std::uint32_t slot = first; slot < first + kLap; ++slot) {
    ranges_[slot].reset();
    if (member.index == 0) team.workshare(slot).reset();
  }
  // Releases the cleared slots to the load above. Sequentially consistent for the wake-up.
  laps_begun_.store(lap + 1, std::memory_order_seq_cst);
  team.progress.wake_all();
}

}  // namespace heddle::core
