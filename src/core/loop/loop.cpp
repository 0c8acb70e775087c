#include "core/loop/loop.hpp"

#include <algorithm>
#include <utility>

#include "base/math.hpp"
#include "core/team/team.hpp"
#include "core/team/waiting.hpp"
#include "sync/tree.hpp"

namespace heddle::core {
namespace {

using config::ScheduleKind;
using events::Edge;
using events::Listener;
using Run = sync::StealableRange::Run;

// With fewer chunks than this for each member, looking for something to steal costs more than one counter does.
constexpr std::uint64_t kFewestChunksToSteal = 4;

// In a loop with ranges, the shared counter holds how many members have run out, and these.
constexpr std::uint64_t kStealingHasBegun = std::uint64_t{1} << 32;
constexpr std::uint64_t kLastChunkIsTaken = std::uint64_t{1} << 33;

events::Work work_of(ScheduleKind kind) {
  switch (kind) {
    case ScheduleKind::kDynamic: return events::Work::kDynamicLoop;
    case ScheduleKind::kGuided: return events::Work::kGuidedLoop;
    default: return events::Work::kStaticLoop;
  }
}

}  // namespace

void Loop::begin(Member& member, const Iterations& iterations, Schedule schedule, CodeAddress caller) {
  const events::Work work = work_of(schedule.kind);
  if (member.team_size() == 1 || schedule.kind == ScheduleKind::kAuto) schedule = {.ordered = schedule.ordered};
  start(member, iterations, schedule, work, caller);
}

void Loop::begin_sections(Member& member, std::uint64_t count, CodeAddress caller) {
  const ScheduleKind kind = member.team_size() == 1 ? ScheduleKind::kStatic : ScheduleKind::kDynamic;
  start(member, {.count = count}, {.kind = kind, .monotonic = true, .chunk = 1}, events::Work::kSections, caller);
}

void Loop::start(Member& member, const Iterations& iterations, Schedule schedule, events::Work work,
                 CodeAddress caller) {
  const std::uint64_t team_size = member.team_size();
  iterations_ = iterations;
  chunk_size_ = std::max<std::uint64_t>(schedule.chunk, 1);
  chunk_count_ = chunk_size_ == 1 ? iterations.count : divide_rounding_up(iterations.count, chunk_size_);
  own_range_ = nullptr;
  running_ = true;
  ordered_ = schedule.ordered && team_size > 1;
  ordered_regions_left_ = next_number_ = next_begin_ = 0;
  needs_turn_ = false;
  iteration_was_ordered_ = false;
  work_ = work;

  events::emit(&Listener::work, Edge::kBegin, work, iterations.count, caller);

  if (ordered_ || schedule.kind != ScheduleKind::kStatic) {
    slot_ = member.workshares.enter(member);
    shared_ = &member.team->workshare(slot_);
    // Once the region is cancelled, the slot may still be in use for an earlier construct.
    if (member.team->is_interrupted()) [[unlikely]] {
      method_ = Method::kNone;
      return;
    }
  }
  if (schedule.kind == ScheduleKind::kStatic) {
    method_ = schedule.chunk == 0 ? Method::kBlock : Method::kCyclic;
    next_number_ = member.index;
  } else if (schedule.kind == ScheduleKind::kGuided) {
    method_ = Method::kGuided;
  } else if (schedule.monotonic || ordered_ || chunk_count_ < kFewestChunksToSteal * team_size || events::attached() ||
             member.doacross.is_shared()) {
    // In a doacross nest, ranges would make each member wait for all of the one before.
    method_ = Method::kCounter;
    pacing_.begin_loop();
  } else {
    start_stealing(member);
  }
}

void Loop::start_stealing(Member& member) {
  // A member may get consecutive chunks, so handing out several as one changes nothing that a program may rely on.
  if (chunk_count_ > sync::StealableRange::kLargestEnd) [[unlikely]] {
    chunk_size_ *= divide_rounding_up<std::uint64_t>(chunk_count_, sync::StealableRange::kLargestEnd);
    chunk_count_ = divide_rounding_up(iterations_.count, chunk_size_);
  }
  method_ = member.team_size() <= sync::tree::kFanOut ? Method::kOwnRange : Method::kStealing;
  ranges_ = EvenSplit(chunk_count_ - 1, member.team_size());
  initial_run_ = initial_run(member.index);
  own_range_ = &member.workshares.range(slot_);
}

Run Loop::initial_run(std::uint32_t index) const {
  const Chunk part = ranges_.part(index);
  return {static_cast<std::uint32_t>(part.begin), static_cast<std::uint32_t>(part.end)};
}

Chunk Loop::next_otherwise(Member& member, CodeAddress caller) {
  if (ordered_regions_left_ != 0) pass_turn(member);
  const Chunk chunk = take_chunk(member);
  if (chunk.empty()) {
    end(caller);
    return chunk;
  }
  if (ordered_) {
    ordered_chunk_ = chunk;
    ordered_regions_left_ = chunk.size();
    needs_turn_ = true;
  }
  events::emit(&Listener::chunk, chunk.begin, chunk.size());
  return chunk;
}

Chunk Loop::take_chunk(Member& member) {
  std::uint64_t number = 0;
  switch (method_) {
    case Method::kNone: return {};
    case Method::kBlock:
      method_ = Method::kNone;
      return EvenSplit(iterations_.count, member.team_size()).part(member.index);
    case Method::kGuided: return take_guided(member);
    case Method::kOwnRange: return await_even_finish(member);
    case Method::kStealing: return steal(member);
    case Method::kCyclic:
      number = next_number_;
      next_number_ += member.team_size();
      break;
    case Method::kCounter: number = take_from_counter(member); break;
  }
  return number < chunk_count_ ? nth_chunk(number, chunk_size_, iterations_.count) : Chunk{};
}

// The primary never rests, so someone is always at work. In an ordered loop, a chunk's time is mostly waiting.
HEDDLE_INLINE std::uint64_t Loop::take_from_counter(const Member& member) {
  pacing_.end_chunk();
  const std::uint64_t number = shared_->next.fetch_add(1, std::memory_order_relaxed);
  if (number != next_number_ && number < chunk_count_ && member.index != 0 && !ordered_) {
    pacing_.begin_contested_chunk(chunk_count_ - number);
  }
  next_number_ = number + 1;
  return number;
}

// Every member can work out the sizes, so the counter need only number the chunks, and no attempt at it fails.
// The team's size, unlike the member's, stays the same in the child of a fork.
Chunk Loop::take_guided(const Member& member) {
  const std::uint64_t number = shared_->next.fetch_add(1, std::memory_order_relaxed);
  Chunk chunk;
  for (; next_number_ <= number; ++next_number_) {
    const std::uint64_t left = iterations_.count - next_begin_;
    if (left == 0) return {};
    const std::uint64_t share = divide_rounding_up(left, std::uint64_t{member.team->size()} * 2);
    chunk.begin = next_begin_;
    // Whole chunks, so that a size that suits vectors holds throughout.
    chunk.end = next_begin_ +=
        std::min(chunk_size_ == 1 ? share : divide_rounding_up(share, chunk_size_) * chunk_size_, left);
  }
  return chunk;
}

// Looking at a range slows its owner. So in a small team a member that runs out first gives the others a moment to
// do the same. If all do before anyone steals, the last of them has the last chunk, and nobody looks at any range.
Chunk Loop::await_even_finish(const Member& member) {
  constexpr int kPolls = 8;
  const std::uint64_t everyone = member.team_size();
  std::uint64_t state = shared_->next.fetch_add(1, std::memory_order_relaxed) + 1;
  const bool is_last = state == everyone;
  for (int polls = 0; state < everyone; ++polls) {
    if (polls < kPolls) {
      sync::relax_processor();
      state = shared_->next.load(std::memory_order_relaxed);
    } else if (shared_->next.compare_exchange_weak(state, state | kStealingHasBegun, std::memory_order_relaxed)) {
      break;
    }
  }
  if (state != everyone) {
    method_ = Method::kStealing;
    return steal(member);
  }
  take_no_more();
  return is_last ? last_chunk() : Chunk{};
}

// The last chunk goes to the first member that finds every range empty. That also tells the others to stop looking.
Chunk Loop::steal(const Member& member) {
  constexpr std::uint32_t kVictimsBetweenLooks = 8;
  const auto is_over = [this] { return (shared_->next.load(std::memory_order_relaxed) & kLastChunkIsTaken) != 0; };
  const std::uint32_t team_size = member.team_size();
  for (std::uint32_t distance = 1; distance < team_size; ++distance) {
    if (distance % kVictimsBetweenLooks == 0 && is_over()) break;
    const std::uint32_t victim = member.index + distance - (member.index + distance >= team_size ? team_size : 0);
    if (const auto loot = member.seats[victim].member->workshares.range(slot_).steal(initial_run(victim))) {
      own_range_->refill(initial_run_, {loot->begin + 1, loot->end});
      return nth_chunk(loot->begin, chunk_size_, iterations_.count);
    }
  }
  take_no_more();
  if (is_over() || (shared_->next.fetch_or(kLastChunkIsTaken, std::memory_order_relaxed) & kLastChunkIsTaken) != 0)
    return {};
  return last_chunk();
}

void Loop::take_no_more() {
  own_range_ = nullptr;
  method_ = Method::kNone;
}

void Loop::finish(CodeAddress caller) {
  running_ = false;
  take_no_more();
  events::emit(&Listener::work, Edge::kEnd, work_, iterations_.count, caller);
}

void Loop::await_turn(Member& member) {
  // Acquire: pairs with the store in `pass_turn`.
  await_iteration(member, ordered_chunk_.begin,
                  [this] { return shared_->turn.load(std::memory_order_acquire) == ordered_chunk_.begin; });
  needs_turn_ = false;
}

void Loop::pass_turn(Member& member) {
  if (needs_turn_) await_turn(member);
  // Releases the ordered regions to `await_turn`. Sequentially consistent for the wake-up.
  shared_->turn.store(ordered_chunk_.end, std::memory_order_seq_cst);
  ordered_regions_left_ = 0;
  sleepers_for_iteration(member, ordered_chunk_.end).wake_all();
}

}  // namespace heddle::core
