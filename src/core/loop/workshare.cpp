#include "core/loop/workshare.hpp"

#include <cstdlib>

#include "base/math.hpp"
#include "core/team/team.hpp"
#include "core/team/waiting.hpp"
#include "os/report.hpp"

namespace heddle::core {

void Workshare::reset() {
  next.store(0, std::memory_order_relaxed);
  turn.store(0, std::memory_order_relaxed);
  // Only a cancelled construct leaves its block behind.
  if (void* left = block.load(std::memory_order_relaxed)) std::free(left);
  block.store(nullptr, std::memory_order_relaxed);
  block_leavers.store(0, std::memory_order_relaxed);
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

void* SharedBlock::enter(Member& member, std::size_t size, std::size_t alignment) {
  const auto allocate = [&] {
    void* memory = std::calloc(1, size + alignment);
    if (memory == nullptr) os::fatal("out of memory: a worksharing construct needs %zu bytes", size);
    return memory;
  };
  workshare_ = member.team_size() > 1 ? &member.team->workshare(member.workshares.enter(member)) : nullptr;
  // Once the region is cancelled, a slot may still be in use for an earlier construct.
  if (member.team->is_interrupted()) workshare_ = nullptr;
  if (workshare_ == nullptr) {
    allocation_ = allocate();
  } else if (workshare_->next.fetch_add(1, std::memory_order_relaxed) == 0) {
    allocation_ = allocate();
    // Releases the zeros to the load below. Sequentially consistent for the wake-up.
    workshare_->block.store(allocation_, std::memory_order_seq_cst);
    member.team->progress.wake_all();
  } else {
    const auto is_made = [&] { return (allocation_ = workshare_->block.load(std::memory_order_acquire)) != nullptr; };
    member.waiter().wait(is_made, &member.team->progress);
  }
  return reinterpret_cast<void*>(align_up(reinterpret_cast<std::uintptr_t>(allocation_), alignment));
}

void SharedBlock::leave_entered(const Member& member) {
  // Each leaver releases its use of the block, and the last acquires them all.
  if (workshare_ == nullptr ||
      workshare_->block_leavers.fetch_add(1, std::memory_order_acq_rel) + 1 == member.team_size()) {
    if (workshare_ != nullptr) workshare_->block.store(nullptr, std::memory_order_relaxed);
    std::free(allocation_);
  }
  allocation_ = nullptr;
}

}  // namespace heddle::core
