#include "core/team/barrier.hpp"

#include "core/task/wait.hpp"
#include "core/team/waiting.hpp"

namespace heddle::core {

// A member arrives only when all its own descendants are complete, wherever they ran. So when all have arrived no
// task is left, and the barrier itself need know nothing of tasks.
bool pass_barrier(Thread& thread, events::Wait kind, CodeAddress caller) {
  const events::WaitSpan span(kind, caller);
  Member& member = *thread.member;
  Team& team = *member.team;
  complete_descendants(thread, member);
  if (member.team_size() > 1) {
    // A member that has left one barrier early must not be counted for the next.
    if (team.is_interrupted()) [[unlikely]]
      return !team.needs(Team::kCancelled);
    const auto wait = [&](auto is_released, sync::WaitList& sleepers) __attribute__((always_inline)) {
      idle_until(thread, [&team, is_released] { return is_released() || team.is_interrupted(); }, &sleepers);
      return !team.is_interrupted();
    };
    if (!team.barrier.pass(member.index, member.barriers++, wait)) [[unlikely]]
      return !team.needs(Team::kCancelled);
  }
  ++member.phase;
  member.workshares.note_barrier();
  return !team.needs(Team::kCancelled);
}

void* broadcast(Thread& thread, void* data, CodeAddress caller) {
  Team& team = *thread.member->team;
  if (data != nullptr) team.broadcast = data;
  return pass_barrier(thread, events::Wait::kInternalBarrier, caller) ? team.broadcast : nullptr;
}

}  // namespace heddle::core
