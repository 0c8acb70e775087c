#include "core/team/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "config/settings.hpp"
#include "core/team/affinity.hpp"
#include "core/team/implicit_task.hpp"
#include "os/report.hpp"

namespace heddle::core {
namespace {

using config::kLargestTeam;
using config::TaskControls;
using events::Listener;
using events::RegionKind;

constinit std::atomic<bool> warned_of_largest_team{false};

// A store takes the line from every worker's cache, even when it changes nothing.
template <typename T>
HEDDLE_INLINE void update(T& shared, const T& value) {
  if (!(shared == value)) [[unlikely]]
    shared = value;
}

// How many workers the thread limit still allows, up to `wanted`.
std::uint32_t reserve_workers(ContentionGroup& group, std::uint32_t wanted, std::uint32_t thread_limit) {
  const std::atomic_ref busy_workers(group.busy_workers);
  std::uint32_t busy = busy_workers.load(std::memory_order_relaxed);
  std::uint32_t granted;
  do {
    granted = std::min(wanted, thread_limit - std::min(thread_limit, busy + 1));
  } while (!busy_workers.compare_exchange_weak(busy, busy + granted, std::memory_order_relaxed));
  return granted;
}

HEDDLE_COLD std::uint32_t limit_to_largest_team(std::uint32_t size) {
  if (!warned_of_largest_team.exchange(true, std::memory_order_relaxed)) {
    os::warn("a region asks for %u threads, and runs with the most that a team can have, %u", size, kLargestTeam);
  }
  return kLargestTeam;
}

HEDDLE_COLD void report_shortfall(const ParallelClauses& clauses, Strictness strictness, std::uint32_t size) {
  (strictness.fatal ? os::fatal : os::warn)("a region needs exactly %u threads, and only %u can be had%s%s",
                                            clauses.num_threads, size, strictness.message != nullptr ? ": " : "",
                                            strictness.message != nullptr ? strictness.message : "");
}

HEDDLE_INLINE Team& take_team(Thread& thread, std::uint32_t size) {
  if (size == 1) return thread.solo_teams.take(thread);
  Team& team = thread.crewed_teams.take(thread);
  if (team.size() == size || team.resize(size) > 1) [[likely]]
    return team;
  thread.crewed_teams.give_back(team);
  return thread.solo_teams.take(thread);
}

// For the rare region whose implicit tasks do not simply inherit: lists give some variables a value for each level.
HEDDLE_COLD void apply_lists(Region& region, const TaskControls& inherited, std::span<const std::uint32_t> sizes) {
  TaskControls controls = inherited;
  if (!sizes.empty()) {
    controls.num_threads = sizes.front();
    sizes = sizes.subspan(1);
  }
  const auto& binds = config::settings().bind_by_level;
  if (region.level < binds.size()) controls.bind = binds[region.level];
  update(region.controls, controls);
  region.deeper_sizes = sizes;
}

HEDDLE_INLINE void describe_region(Thread& thread, Team& team, std::span<const std::uint32_t> nested_sizes) {
  Member& parent = *thread.member;
  const Region& outer = parent.team->region;
  Region& region = team.region;
  update(region.parent, &parent);
  update(region.group, outer.group);
  update(region.level, outer.level + 1);
  update(region.active_level, outer.active_level + (team.size() > 1 ? 1 : 0));
  update(team.primary_placement, parent.placement);
  const TaskControls& inherited = thread.controls();
  if (nested_sizes.empty()) nested_sizes = outer.deeper_sizes;
  if (!nested_sizes.empty() || !region.deeper_sizes.empty() || thread.binds_by_level) [[unlikely]] {
    apply_lists(region, inherited, nested_sizes);
  } else {
    // Quicker than comparing each field. Padding that differs costs one needless copy at worst.
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    const bool differs = std::memcmp(&region.controls, &inherited, sizeof inherited) != 0;
    if (differs) std::memcpy(&region.controls, &inherited, sizeof inherited);
  }
}

HEDDLE_INLINE void announce_region(Team& team, events::RegionKind kind, std::uint32_t requested_size,
                                   CodeAddress caller) {
  if (!events::attached()) return;
  team.caller = caller;
  events::emit(&Listener::region_began, team, kind, requested_size, caller);
}

HEDDLE_INLINE void describe_workers(Team& team, config::ProcBind binding, bool carries_league) {
  update(team.binding, binding);
  update(team.carries_league, carries_league);
  update(team.floating_point_mode, os::FloatingPointMode::current());
}

HEDDLE_INLINE Team& form(Thread& thread, const ParallelClauses& clauses, CodeAddress caller) {
  const TaskControls& controls = thread.controls();
  const Region& outer = thread.member->team->region;
  const std::uint32_t requested = clauses.num_threads != 0 ? clauses.num_threads : controls.num_threads;
  std::uint32_t size = requested;
  std::uint32_t reserved = 0;
  if (outer.active_level >= controls.max_active_levels) {
    size = 1;
  } else {
    if (controls.dynamic && !clauses.strict) [[unlikely]]
      size = std::min(size, thread.share_of_processors());
    if (controls.thread_limit != config::kNoThreadLimit) [[unlikely]] {
      reserved = reserve_workers(*outer.group, size - 1, controls.thread_limit);
      size = reserved + 1;
    }
    if (size > kLargestTeam) [[unlikely]]
      size = limit_to_largest_team(size);
  }

  Team& team = take_team(thread, size);
  if (clauses.strict && team.size() < clauses.num_threads) [[unlikely]] {
    report_shortfall(clauses, *clauses.strict, team.size());
  }
  team.reserved_workers = reserved;
  describe_region(thread, team, clauses.nested_sizes);
  if (team.size() > 1) {
    const bool binds = controls.bind != config::ProcBind::kFalse;
    describe_workers(team, binds ? clauses.bind.value_or(controls.bind) : controls.bind, false);
  }
  announce_region(team, clauses.is_called_by_program ? RegionKind::kParallelCalledByProgram : RegionKind::kParallel,
                  requested, caller);
  return team;
}

HEDDLE_INLINE void enter(Thread& thread, Team& team) {
  team.resumes = thread.member;
  team.primary.runs_tasks_eagerly = false;
  begin_implicit_task(thread, team.primary, thread.task);
}

HEDDLE_INLINE void start(Thread& thread, Team& team, const Job& job) {
  if (team.size() > 1) {
    take_seat(team.primary);
    post_to_children(team.primary, job);
  }
  enter(thread, team);
}

// After a region in which something out of the ordinary happened. False if the team cannot be used again.
HEDDLE_COLD bool tidy_up(Team& team) {
  if (team.needs(Team::kAbandoned)) return false;
  if (team.needs(Team::kCancelled)) team.start_generation();
  team.attention.store(0, std::memory_order_relaxed);
  return true;
}

HEDDLE_INLINE void finish(Thread& thread, Team& team) {
  end_implicit_task(thread, team.primary);
  thread.member = team.resumes;
  thread.task = team.primary.implicit_task.beneath;
  if (thread.shows_or_sets_affinity) [[unlikely]]
    reset_affinity_if_asked(thread);
  if (team.reserved_workers != 0) [[unlikely]] {
    std::atomic_ref(team.region.group->busy_workers)
        .fetch_sub(std::exchange(team.reserved_workers, 0), std::memory_order_relaxed);
  }
  if (events::attached() && !team.carries_league && team.region.level > 0) {
    events::emit(&Listener::region_ended, team);
  }
  if (team.needs(~0U) && !tidy_up(team)) [[unlikely]]
    return;
  (team.size() == 1 ? thread.solo_teams : thread.crewed_teams).give_back(team);
}

}  // namespace

Team& form_team(Thread& thread, const ParallelClauses& clauses, CodeAddress caller) {
  return form(thread, clauses, caller);
}

void fork(Thread& thread, Team& team, const Job& job) { start(thread, team, job); }

void join(Thread& thread) { finish(thread, *thread.member->team); }

void run_parallel(Thread& thread, const ParallelClauses& clauses, const Job& job, CodeAddress caller) {
  Team& team = form(thread, clauses, caller);
  start(thread, team, job);
  job.invoke(job, thread);
  finish(thread, team);
}

void fork_alone(Thread& thread, RegionKind kind, CodeAddress caller) {
  Team& team = thread.solo_teams.take(thread);
  describe_region(thread, team, {});
  announce_region(team, kind, 1, caller);
  enter(thread, team);
}

Team& form_carrier_team(Thread& thread, std::uint32_t size) {
  Team& team = take_team(thread, std::min(size, kLargestTeam));
  describe_region(thread, team, {});
  if (team.size() > 1) describe_workers(team, config::ProcBind::kSpread, true);
  return team;
}

}  // namespace heddle::core
