#pragma once

#include "base/compiler.hpp"
#include "core/team/team.hpp"
#include "core/thread.hpp"
#include "events/events.hpp"

/// Barriers, and the constructs that pick one member of the team.
namespace heddle::core {

/// Waits for the whole team and all its tasks. False if the region is cancelled.
bool pass_barrier(Thread& thread, events::Wait kind, CodeAddress caller);

/// True for the one member that runs this `single` construct.
HEDDLE_INLINE bool begin_single(Thread& thread, CodeAddress caller) {
  Member& member = *thread.member;
  const bool chosen = member.team_size() == 1 || member.team->barrier.claim(member.singles);
  const events::Work work = chosen ? events::Work::kSingleExecutor : events::Work::kSingleOther;
  events::emit(&events::Listener::work, events::Edge::kBegin, work, 1, caller);
  if (!chosen) events::emit(&events::Listener::work, events::Edge::kEnd, work, 1, caller);
  return chosen;
}

HEDDLE_INLINE void end_single(CodeAddress caller) {
  events::emit(&events::Listener::work, events::Edge::kEnd, events::Work::kSingleExecutor, 1, caller);
}

HEDDLE_INLINE bool begin_masked(const Thread& thread, std::int32_t filter, CodeAddress caller) {
  if (static_cast<std::int32_t>(thread.member->index) != filter) return false;
  events::emit(&events::Listener::work, events::Edge::kBegin, events::Work::kMasked, 1, caller);
  return true;
}

HEDDLE_INLINE void end_masked(CodeAddress caller) {
  events::emit(&events::Listener::work, events::Edge::kEnd, events::Work::kMasked, 1, caller);
}

/// One member passes `data`, and the others null. All get that data back, or null if the region is cancelled. A
/// barrier must follow before the data goes away, and before the next broadcast.
void* broadcast(Thread& thread, void* data, CodeAddress caller);

}  // namespace heddle::core
