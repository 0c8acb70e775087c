// The routines that ask about teams and tasks, and those that set how later ones are formed.

#include <algorithm>
#include <cstdint>

#include "base/compiler.hpp"
#include "config/settings.hpp"
#include "core/task/run.hpp"
#include "core/team/league.hpp"
#include "core/thread.hpp"
#include "os/report.hpp"

using namespace heddle;
using core::Thread;

namespace {

/// `omp_sched_t` counts from one, in the core's order.
constexpr unsigned kMonotonic = 0x80000000;

int as_int(std::uint32_t value) { return static_cast<int>(value); }

template <typename Question>
HEDDLE_COLD int ask_new_thread(Question question) {
  return question(Thread::current());
}

// For the routines that programs call in their inner loops: this way they need no stack frame.
template <typename Question>
HEDDLE_INLINE int ask(Question question) {
  if (const Thread* thread = Thread::current_if_known()) [[likely]]
    return question(*thread);
  return ask_new_thread(question);
}

}  // namespace

HEDDLE_EXPORT int omp_get_thread_num() {
  return ask([](const Thread& thread) { return as_int(thread.member->index); });
}
HEDDLE_EXPORT int omp_get_num_threads() {
  return ask([](const Thread& thread) { return as_int(thread.member->team_size()); });
}
HEDDLE_EXPORT int omp_in_parallel() {
  return ask([](const Thread& thread) { return thread.region().active_level > 0; });
}
HEDDLE_EXPORT int omp_get_level() { return as_int(Thread::current().region().level); }
HEDDLE_EXPORT int omp_get_active_level() { return as_int(Thread::current().region().active_level); }
HEDDLE_EXPORT int omp_get_num_procs() { return as_int(config::settings().processors); }
HEDDLE_EXPORT int omp_get_cancellation() { return config::settings().cancellation; }

HEDDLE_EXPORT int omp_get_ancestor_thread_num(int level) {
  const core::Member* ancestor = Thread::current().ancestor(level);
  return ancestor != nullptr ? as_int(ancestor->index) : -1;
}

HEDDLE_EXPORT int omp_get_team_size(int level) {
  const core::Member* ancestor = Thread::current().ancestor(level);
  return ancestor != nullptr ? as_int(ancestor->team->size()) : -1;
}

HEDDLE_EXPORT int omp_get_max_threads() { return as_int(Thread::current().controls().num_threads); }
HEDDLE_EXPORT void omp_set_num_threads(int count) {
  Thread::current().edit_controls().num_threads = std::max(count, 1);
}
HEDDLE_EXPORT int omp_get_thread_limit() { return as_int(Thread::current().controls().thread_limit); }
HEDDLE_EXPORT int omp_get_dynamic() { return Thread::current().controls().dynamic; }
HEDDLE_EXPORT void omp_set_dynamic(int enable) { Thread::current().edit_controls().dynamic = enable != 0; }

HEDDLE_EXPORT int omp_get_supported_active_levels() { return config::kSupportedActiveLevels; }
HEDDLE_EXPORT int omp_get_max_active_levels() { return Thread::current().controls().max_active_levels; }

HEDDLE_EXPORT void omp_set_max_active_levels(int levels) {
  if (levels < 0) return os::warn("omp_set_max_active_levels(%d) is ignored, as the number is negative", levels);
  Thread::current().edit_controls().max_active_levels = std::min<int>(levels, config::kSupportedActiveLevels);
}

HEDDLE_EXPORT int omp_get_nested() { return omp_get_max_active_levels() > std::max(omp_get_active_level(), 1); }

HEDDLE_EXPORT void omp_set_nested(int enable) {
  omp_set_max_active_levels(enable != 0 ? config::kSupportedActiveLevels : std::min(omp_get_max_active_levels(), 1));
}

HEDDLE_EXPORT void omp_get_schedule(unsigned* kind, int* chunk) {
  const config::RunSchedule schedule = Thread::current().controls().schedule;
  *kind = (static_cast<unsigned>(schedule.kind) + 1) | (schedule.monotonic ? kMonotonic : 0);
  *chunk = schedule.kind == config::ScheduleKind::kStatic ? schedule.chunk : std::max(schedule.chunk, 1);
}

HEDDLE_EXPORT void omp_set_schedule(unsigned kind, int chunk) {
  const unsigned number = (kind & ~kMonotonic) - 1;
  if (number > static_cast<unsigned>(config::ScheduleKind::kAuto)) {
    return os::warn("omp_set_schedule(%u, %d) is ignored, as there is no such kind of schedule", kind, chunk);
  }
  Thread::current().edit_controls().schedule = {static_cast<config::ScheduleKind>(number), (kind & kMonotonic) != 0,
                                                std::max(chunk, 0)};
}

HEDDLE_EXPORT int omp_get_team_num() { return as_int(Thread::current().region().group->team_number); }
HEDDLE_EXPORT int omp_get_num_teams() { return as_int(Thread::current().region().group->team_count); }
HEDDLE_EXPORT int omp_get_max_teams() { return as_int(core::default_team_count()); }
HEDDLE_EXPORT int omp_get_teams_thread_limit() { return as_int(core::default_team_thread_limit()); }

HEDDLE_EXPORT void omp_set_num_teams(int count) {
  if (count > 0) core::set_default_team_count(count);
}

HEDDLE_EXPORT void omp_set_teams_thread_limit(int limit) {
  if (limit > 0) core::set_default_team_thread_limit(limit);
}

HEDDLE_EXPORT int omp_in_final() { return Thread::current().task->traits.final; }
HEDDLE_EXPORT int omp_in_explicit_task() { return !Thread::current().task->traits.implicit; }
HEDDLE_EXPORT int omp_get_max_task_priority() { return config::settings().max_task_priority; }
HEDDLE_EXPORT void omp_fulfill_event(core::Task* event) { core::fulfil_event(Thread::current(), *event); }
