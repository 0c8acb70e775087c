#pragma once

#include "base/compiler.hpp"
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
HEDDLE_INLINE bool await_teammates(Member& member, Ready&& ready) {
  Team& team = *member.team;
  bool is_ready = false;
  member.waiter().wait([&] { return (is_ready = ready()) || team.is_interrupted(); }, &team.progress);
  return is_ready;
}

}  // namespace heddle::core
