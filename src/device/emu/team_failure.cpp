// How a team finds out what its threads were doing when it could not go on.

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "device/emu/team.hpp"

namespace heddle::device::emu {

void Team::fail(std::string cause) {
  // Nothing on this stack is ever destroyed, so all that owns memory moves off it.
  failure_ = Failure{.cause = std::move(cause), .team = heddle_emu_registers.team};
  failure_->threads.push_back({.number = heddle_emu_registers.thread, .backtrace = current_backtrace()});
  abandon();
}

Failure Team::explain_deadlock() {
  const bool at_barrier = std::ranges::any_of(barriers_, [](const Barrier& barrier) { return barrier.waiting != 0; });
  Failure failure{.cause = at_barrier || idle_turns_ > kIdleTurnsOfDeadlock ? "not all threads reach a barrier"
                                                                            : "not all lanes reach a warp operation",
                  .team = heddle_emu_registers.team};
  for (std::uint32_t thread = 0; thread < grid_.threads; ++thread) {
    const bool live = (warps_[thread / kWarpSize].live & bit(thread % kWarpSize)) != 0;
    failure.threads.push_back({.number = thread,
                               .activity = live ? activity_of(thread) : "already exited",
                               .backtrace = live ? backtrace_of(thread) : Backtrace{}});
  }
  return failure;
}

std::string Team::activity_of(std::uint32_t thread) const {
  const Warp& warp = warps_[thread / kWarpSize];
  const std::uint32_t lane = thread % kWarpSize;
  for (std::uint32_t id = 0; id < kBarriers; ++id) {
    if ((warp.at_barrier[id] & bit(lane)) == 0) continue;
    const std::uint32_t count = barriers_[id].count;
    return count == 0 ? format("waiting for the whole team at barrier %u", id)
                      : format("waiting for %u threads at barrier %u", count, id);
  }
  if ((warp.meeting & bit(lane)) == 0) return "waiting for a write that no thread of the team is left to make";
  return format("waiting for lanes 0x%08x at a warp operation", warp.lanes[lane].members);
}

Backtrace Team::backtrace_of(std::uint32_t thread) {
  // This runs on the waiting thread's stack as if called from where it waits. The thread never resumes.
  const auto capture = [](Transfer from) -> Transfer {
    *static_cast<Backtrace*>(from.data) = current_backtrace();
    return boost::context::detail::jump_fcontext(from.fctx, nullptr);
  };
  Backtrace frames;
  boost::context::detail::ontop_fcontext(fibers_[thread].context, &frames, capture);
  return frames;
}

}  // namespace heddle::device::emu
