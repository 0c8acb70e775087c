#include "core/loop/shared_block.hpp"

#include <cstdlib>
#include <new>
#include <utility>

#include "base/math.hpp"
#include "core/team/team.hpp"
#include "os/report.hpp"

namespace heddle::core {

struct SharedBlock::Header {
  static Header* make(std::size_t size, std::size_t alignment, std::uint32_t members) {
    void* memory = std::calloc(1, sizeof(Header) + alignment + size);
    if (memory == nullptr) os::fatal("out of memory: a worksharing construct needs %zu bytes", size);
    return new (memory) Header{members};
  }

  void release(std::uint32_t members) {
    // Each leaver releases its use of the block, and the last acquires them all.
    if (holders.fetch_sub(members, std::memory_order_acq_rel) == members) std::free(this);
  }

  std::atomic<std::uint32_t> holders;
};

// Relaxed: the ring's laps, or the join, order this after every arrival.
void SharedBlock::Handover::reset() {
  const std::uint32_t arrivals = arrivals_.load(std::memory_order_relaxed);
  if (arrivals == 0) return;
  // Null in the child of a fork that came while a teammate was making the block.
  Header* header = header_.load(std::memory_order_relaxed);
  if (header != nullptr && arrivals < expected_) header->release(expected_ - arrivals);
  header_.store(nullptr, std::memory_order_relaxed);
  arrivals_.store(0, std::memory_order_relaxed);
}

void* SharedBlock::enter(Member& member, std::size_t size, std::size_t alignment) {
  Team& team = *member.team;
  Handover* handover = member.team_size() > 1 ? &team.workshare(member.workshares.enter(member)).block : nullptr;
  // Once the region is cancelled, a slot may still be in use for an earlier construct.
  if (handover == nullptr || team.is_interrupted()) {
    header_ = Header::make(size, alignment, 1);
  } else if (handover->arrivals_.fetch_add(1, std::memory_order_relaxed) == 0) {
    handover->expected_ = member.team_size();
    header_ = Header::make(size, alignment, member.team_size());
    // Releases the zeros to the load below. Sequentially consistent for the wake-up.
    handover->header_.store(header_, std::memory_order_seq_cst);
    team.progress.wake_all();
  } else {
    const auto is_made = [&] { return (header_ = handover->header_.load(std::memory_order_acquire)) != nullptr; };
    member.waiter().wait(is_made, &team.progress);
  }
  return reinterpret_cast<void*>(align_up(reinterpret_cast<std::uintptr_t>(header_ + 1), alignment));
}

void SharedBlock::leave_entered() { std::exchange(header_, nullptr)->release(1); }

}  // namespace heddle::core
