#pragma once

#include <cstdint>
#include <utility>

#include "base/compiler.hpp"
#include "config/controls.hpp"
#include "core/loop/iterations.hpp"
#include "core/loop/pacing.hpp"
#include "core/loop/workshare.hpp"
#include "events/events.hpp"
#include "sync/range.hpp"

namespace heddle::core {

class Team;
struct Member;

struct Schedule {
  config::ScheduleKind kind = config::ScheduleKind::kStatic;
  /// Each thread must get its chunks in rising order.
  bool monotonic = false;
  bool ordered = false;
  /// Zero for the kind's default.
  std::uint64_t chunk = 0;

  /// `schedule(runtime)`.
  static Schedule at_run_time(config::RunSchedule setting, bool monotonic, bool ordered) {
    return {setting.kind, monotonic || setting.monotonic, ordered, static_cast<std::uint64_t>(setting.chunk)};
  }
};

/// One member's part in a loop whose chunks it asks for one at a time.
///
/// Invariant: the member that gets the loop's last iteration gets nothing after it. Both compilers' code for
/// `lastprivate` relies on that.
class Loop {
 public:
  void begin(Member& member, const Iterations& iterations, Schedule schedule, CodeAddress caller);
  /// Sections are a loop whose every chunk is one section.
  void begin_sections(Member& member, std::uint64_t count, CodeAddress caller);

  /// False when the member has had its last chunk.
  HEDDLE_INLINE bool next(Member& member, Chunk& chunk, CodeAddress caller) {
    std::uint32_t number;
    if (own_range_ != nullptr && own_range_->take(initial_run_, number)) [[likely]] {
      // The last chunk, which alone may be short, is in no range.
      chunk = {number * chunk_size_, (number + 1) * chunk_size_};
      return true;
    }
    chunk = next_otherwise(member, caller);
    return !chunk.empty();
  }

  /// Needed only where a member may leave before `next` fails, as after a cancellation.
  HEDDLE_INLINE void end(CodeAddress caller) {
    if (running_) finish(caller);
  }

  const Iterations& iterations() const { return iterations_; }

  /// `team` stands for the region's lock in what tools hear.
  HEDDLE_INLINE void begin_ordered(Member& member, const Team* team, CodeAddress caller) {
    tell_of_ordered(events::ExclusionStep::kRequested, team, caller);
    if (needs_turn_) await_turn(member);
    tell_of_ordered(events::ExclusionStep::kAcquired, team, caller);
  }

  HEDDLE_INLINE void end_ordered(Member& member, const Team* team, CodeAddress caller) {
    iteration_was_ordered_ = true;
    count_ordered_region(member);
    tell_of_ordered(events::ExclusionStep::kReleased, team, caller);
  }

  /// For a compiler that tells of each iteration's end: one with no ordered region then counts as if it had one.
  HEDDLE_INLINE void end_ordered_iteration(Member& member) {
    if (!std::exchange(iteration_was_ordered_, false)) count_ordered_region(member);
  }

 private:
  enum class Method : std::uint8_t {
    kNone,      ///< Nothing is left for this member.
    kBlock,     ///< One chunk for each member.
    kCyclic,    ///< Chunks in turn.
    kCounter,   ///< Chunks from one shared counter.
    kGuided,    ///< Shrinking chunks from one shared counter.
    kOwnRange,  ///< Each member has a range of chunks...
    kStealing,  ///< ...and steals when that has run out.
  };

  void start(Member& member, const Iterations& iterations, Schedule schedule, events::Work work, CodeAddress caller);
  void start_stealing(Member& member);
  sync::StealableRange::Run initial_run(std::uint32_t index) const;
  Chunk next_otherwise(Member& member, CodeAddress caller);
  Chunk take_chunk(Member& member);
  std::uint64_t take_from_counter(const Member& member);
  Chunk take_guided(const Member& member);
  Chunk await_even_finish(const Member& member);
  Chunk steal(const Member& member);
  Chunk last_chunk() const { return nth_chunk(chunk_count_ - 1, chunk_size_, iterations_.count); }
  void take_no_more();
  void await_turn(Member& member);
  void pass_turn(Member& member);

  // An iteration has one ordered region at most, so the next member need not wait for the rest of the last one.
  HEDDLE_INLINE void count_ordered_region(Member& member) {
    if (ordered_regions_left_ == 0) return;
    if (--ordered_regions_left_ == 0) pass_turn(member);
  }

  HEDDLE_INLINE static void tell_of_ordered(events::ExclusionStep step, const Team* team, CodeAddress caller) {
    events::emit(&events::Listener::exclusion, step, events::Exclusion::kOrdered, team, 0, caller);
  }

  void finish(CodeAddress caller);

  /// Null unless the method is `kOwnRange` or `kStealing`.
  sync::StealableRange* own_range_ = nullptr;
  sync::StealableRange::Run initial_run_{};
  std::uint64_t chunk_size_ = 0;
  Iterations iterations_;

  std::uint64_t chunk_count_ = 0;
  /// The number of its next chunk; or, from a shared counter, the one after its last.
  std::uint64_t next_number_ = 0;
  /// In a guided loop: where the chunk with that number begins.
  std::uint64_t next_begin_ = 0;
  CounterPacing pacing_;
  EvenSplit ranges_;
  Workshare* shared_ = nullptr;
  std::uint32_t slot_ = 0;
  Method method_ = Method::kNone;
  bool running_ = false;
  bool ordered_ = false;

  /// In an ordered loop: the member's chunk, from which it must pass the turn on while it has regions left.
  Chunk ordered_chunk_;
  std::uint64_t ordered_regions_left_ = 0;
  bool needs_turn_ = false;
  bool iteration_was_ordered_ = false;

  events::Work work_ = events::Work::kStaticLoop;
};

}  // namespace heddle::core
