#pragma once

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "core/task/scheduler.hpp"
#include "core/team/member.hpp"
#include "core/team/team.hpp"
#include "core/thread.hpp"
#include "sync/spinner.hpp"

/// The ways in which a member waits for its teammates. All of them give up in a team that a fork has abandoned.
namespace heddle::core {

/// Runs any of the team's tasks until `done()`. While the team has none, this is a bare spin. Whoever makes `done()`
/// hold wakes this thread by name, or wakes `event`.
template <typename Done>
HEDDLE_INLINE void idle_until(Thread& thread, Done&& done, sync::WaitList* event = nullptr) {
  if (done()) return;
  const Team& team = *thread.member->team;
  sync::Spinner spinner(thread.waiter.history());
  do {
    if (team.needs(Team::kHasTasks | Team::kAbandoned) || !spinner.pause()) [[unlikely]] {
      return run_any_tasks_until(thread, done, event, spinner);
    }
  } while (!done());
}

/// Waits, without running tasks, for something that a teammate announces on the team's `progress` list. False if
/// the teammate may never get there.
template <typename Ready>
HEDDLE_INLINE bool await_teammates(Member& member, Ready&& ready, sync::WaitList* other_event = nullptr) {
  Team& team = *member.team;
  bool is_ready = false;
  member.waiter().wait([&] { return (is_ready = ready()) || team.is_interrupted(); }, &team.progress, other_event);
  return is_ready;
}

/// Those who wait for an iteration of a loop are spread over the members' lists, so that its end wakes few others.
HEDDLE_INLINE sync::WaitList& sleepers_for_iteration(const Member& member, std::uint64_t iteration) {
  return member.seats[(scatter(iteration) >> 32) * member.team_size() >> 32].member->iteration_sleepers;
}

/// Whoever makes `ready()` hold wakes the iteration's sleepers.
template <typename Ready>
HEDDLE_INLINE void await_iteration(Member& member, std::uint64_t iteration, Ready&& ready) {
  // Only one thread can go on, and with many to a processor it takes longer to yield to it than to wake it.
  bool& is_drowsy = member.waiter().history().is_drowsy;
  is_drowsy = member.is_crowded && sync::spin_policy.is_default();
  await_teammates(member, ready, &sleepers_for_iteration(member, iteration));
  is_drowsy = false;
}

}  // namespace heddle::core
