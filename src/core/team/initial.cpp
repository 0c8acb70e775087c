#include "core/team/initial.hpp"

#include <algorithm>

#include "config/settings.hpp"
#include "core/team/implicit_task.hpp"
#include "core/team/parallel.hpp"

namespace heddle::core {

void begin_initial_task(Thread& thread, const config::TaskControls& controls, const ContentionGroup& group) {
  Team& team = thread.solo_teams.take(thread);
  const std::span sizes = config::settings().num_threads_by_level;
  team.own_group = group;
  team.caller = {};
  team.region = {
      .group = &team.own_group, .controls = controls, .deeper_sizes = sizes.empty() ? sizes : sizes.subspan(1)};
  team.primary_placement = thread.member != nullptr ? thread.member->placement : config::initial_placement();
  team.resumes = thread.member;
  team.primary.runs_tasks_eagerly = true;
  begin_implicit_task(thread, team.primary, thread.task);
}

void run_as_initial_task(const DeviceContext& context, FunctionRef<void()> region) {
  Thread& thread = Thread::current();
  config::TaskControls controls = context.controls != nullptr ? *context.controls : config::settings().initial_controls;
  // When a whole host team offloads at once, the processors are already taken.
  controls.num_threads = std::max(controls.num_threads / thread.threads_alongside(), 1U);
  if (context.thread_limit != 0) controls.thread_limit = std::min(context.thread_limit, config::kNoThreadLimit);
  begin_initial_task(thread, controls, {.device_number = context.device_number, .launch_teams = context.teams});
  region();
  join(thread);
}

}  // namespace heddle::core
