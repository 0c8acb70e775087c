#include "core/team/cancel.hpp"

#include "core/team/team.hpp"

// Cancellation promises no order between threads, so the flags are relaxed.
namespace heddle::core {

bool cancel(const Thread& thread, Cancellable construct, CodeAddress caller) {
  if (!thread.can_cancel) return false;
  events::emit(&events::Listener::cancellation, events::CancelStep::kActivated, construct, caller);
  const Member& member = *thread.member;
  Team& team = *member.team;
  switch (construct) {
    case Cancellable::kParallel:
      // Sequentially consistent for the wake-ups.
      team.attention.fetch_or(Team::kCancelled, std::memory_order_seq_cst);
      for (const Seat& seat : member.seats) seat.waiter->wake();
      break;
    case Cancellable::kLoop:
    case Cancellable::kSections:
      // Such a construct ends in a barrier, and so does its phase.
      team.cancelled_phase.store(member.phase, std::memory_order_relaxed);
      break;
    case Cancellable::kTaskgroup: {
      Scope* scope = thread.task->scope;
      while (scope != nullptr && !scope->is_taskgroup) scope = scope->outer;
      if (scope != nullptr) scope->cancelled.store(true, std::memory_order_relaxed);
      break;
    }
  }
  return true;
}

bool is_cancelled(const Thread& thread, Cancellable construct) {
  if (!thread.can_cancel) return false;
  const Team& team = *thread.member->team;
  if (construct == Cancellable::kLoop || construct == Cancellable::kSections) {
    return team.cancelled_phase.load(std::memory_order_relaxed) == thread.member->phase;
  }
  if (construct == Cancellable::kTaskgroup) {
    for (const Scope* scope = thread.task->scope; scope != nullptr; scope = scope->outer) {
      if (scope->cancelled.load(std::memory_order_relaxed)) return true;
    }
  }
  return team.needs(Team::kCancelled);
}

bool detect_cancellation(const Thread& thread, Cancellable construct, CodeAddress caller) {
  if (!is_cancelled(thread, construct)) return false;
  events::emit(&events::Listener::cancellation, events::CancelStep::kDetected, construct, caller);
  return true;
}

}  // namespace heddle::core
