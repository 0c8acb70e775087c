#include "core/task/family.hpp"

#include "core/depend/graph.hpp"
#include "core/task/throttle.hpp"
#include "core/thread.hpp"
#include "sync/tree.hpp"

namespace heddle::core {
namespace {

constexpr sync::Slabs::SizeClass kSizeClass = sync::Slabs::class_of(sizeof(Family));

}  // namespace

Family::Family(Thread& thread) : owner_(&thread), team_(thread.member->team), phase_(thread.member->phase) {
  if (const Family* above = thread.task->siblings) {
    const bool stolen = above->owner_ != &thread;
    std::copy_n(above->lineage_.begin() + (stolen ? 0 : 1), lineage_.size() - 1, lineage_.begin() + 1);
  }
  lineage_[0] = thread.unique_number();
  look_at_quota_after(kSmallestQuota);
}

Family& Family::open(Thread& thread) {
  const Member& member = *thread.member;
  Team& team = *member.team;
  if (member.team_size() > sync::tree::kFanOut &&
      team.phase_of_first_producer.load(std::memory_order_relaxed) != member.phase) {
    team.phase_of_first_producer.store(member.phase, std::memory_order_relaxed);
    team.first_producer.store(member.index, std::memory_order_relaxed);
  }
  return *new (thread.slabs.allocate(kSizeClass)) Family(thread);
}

void Family::close(Thread& thread) {
  open_ = false;
  const std::int64_t change = local_ - kOpen;
  // Acquires the children's writes and releases the parent's: pairs with the subtraction in `remove_children`.
  if (incomplete() == 0 || shared_.fetch_add(change, std::memory_order_acq_rel) == -change) destroy(thread);
}

void Family::remove_children(Thread& thread, std::int64_t count) {
  Thread& parent_thread = *owner_;
  // Pairs with `incomplete` and `close`. Sequentially consistent for the wake-up.
  const std::int64_t left = shared_.fetch_sub(count, std::memory_order_seq_cst) - count;
  if (left == 0) {
    destroy(thread);
  } else if (left > kOpen / 2) {
    parent_thread.waiter.wake();
  }
}

DependenceGraph& Family::open_graph() {
  if (graph_ == nullptr) graph_ = new DependenceGraph(owner_->waiter);
  return *graph_;
}

void Family::destroy(Thread& thread) {
  delete graph_;
  thread.slabs.free(this, kSizeClass, owner_->slabs);
}

}  // namespace heddle::core
