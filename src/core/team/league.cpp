#include "core/team/league.hpp"

#include <algorithm>
#include <atomic>

#include "config/settings.hpp"
#include "core/task/wait.hpp"
#include "core/team/initial.hpp"
#include "core/team/parallel.hpp"

namespace heddle::core {
namespace {

constinit std::atomic<std::uint32_t> team_count_set_by_program{0};
constinit std::atomic<std::uint32_t> thread_limit_set_by_program{0};

struct LeaguePlan {
  Job job;
  config::TaskControls controls;
  std::uint32_t team_count;
  std::optional<int> device_number;
  alignas(kCacheLine) std::atomic<std::uint64_t> teams_taken{0};
  League shared;
};

std::uint32_t first_set(std::uint32_t preferred, std::uint32_t otherwise) {
  return preferred != 0 ? preferred : otherwise;
}

// `suited` is the count that fits the machine best.
std::uint32_t choose_team_count(const ContentionGroup& group, const TeamsClauses& clauses, std::uint32_t suited) {
  if (clauses.most_teams == 0) return first_set(group.launch_teams, first_set(default_team_count(), suited));
  return std::min(std::max(suited, first_set(clauses.fewest_teams, clauses.most_teams)), clauses.most_teams);
}

void apply_thread_limit(config::TaskControls& controls, const TeamsClauses& clauses) {
  const std::uint32_t by_default = std::min(first_set(default_team_thread_limit(), UINT32_MAX), controls.thread_limit);
  controls.thread_limit = std::min(first_set(clauses.thread_limit, by_default), config::kNoThreadLimit);
  controls.num_threads = std::min(controls.num_threads, controls.thread_limit);
}

// Each carrier starts with the team of its own number, so a small league needs no counter.
void run_teams(LeaguePlan& league, Thread& thread, std::uint32_t carrier, std::uint32_t carriers) {
  for (std::uint64_t number = carrier; number < league.team_count;) {
    begin_initial_task(thread, league.controls,
                       {.team_number = static_cast<std::uint32_t>(number),
                        .team_count = league.team_count,
                        .device_number = league.device_number,
                        .league = &league.shared});
    league.job.invoke(league.job, thread);
    join(thread);
    if (league.team_count == carriers) break;
    number = carriers + league.teams_taken.fetch_add(1, std::memory_order_relaxed);
  }
}

void carry(const Job& job, Thread& thread) {
  run_teams(*static_cast<LeaguePlan*>(job.arguments[0]), thread, thread.member->index, thread.member->team_size());
}

}  // namespace

void run_league(Thread& thread, const TeamsClauses& clauses, const Job& job, CodeAddress caller) {
  const ContentionGroup& group = *thread.member->team->region.group;
  const std::uint32_t threads = thread.controls().num_threads;
  // Code for devices puts its parallelism in teams, and code for hosts in parallel regions.
  const std::uint32_t team_count = choose_team_count(group, clauses, group.device_number ? threads : 1);
  const std::uint32_t carriers = std::min(team_count, threads);
  LeaguePlan league{job, thread.controls(), team_count, group.device_number};
  league.controls.num_threads = threads / carriers;
  apply_thread_limit(league.controls, clauses);

  events::emit(&events::Listener::region_began, league.shared, events::RegionKind::kLeague, team_count, caller);
  Team* team = carriers > 1 ? &form_carrier_team(thread, carriers) : nullptr;
  if (team == nullptr || team->size() == 1) {
    // No thread could be started. A tool would take a carrier team of one for a region.
    if (team != nullptr) thread.solo_teams.give_back(*team);
    run_teams(league, thread, 0, 1);
  } else {
    const Job carrying{.invoke = carry, .arguments = {&league}};
    fork(thread, *team, carrying);
    carry(carrying, thread);
    join(thread);
  }
  events::emit(&events::Listener::region_ended, league.shared);
}

void become_first_team(Thread& thread, const TeamsClauses& clauses) {
  ContentionGroup& group = *thread.member->team->region.group;
  group.team_count = choose_team_count(group, clauses, 1);
  group.team_number = 0;
  apply_thread_limit(thread.edit_controls(), clauses);
}

bool become_next_team(Thread& thread) {
  complete_descendants(thread, *thread.member);
  ContentionGroup& group = *thread.member->team->region.group;
  if (++group.team_number < group.team_count) return true;
  group.team_number = 0;
  group.team_count = 1;
  return false;
}

std::uint32_t default_team_count() {
  return first_set(team_count_set_by_program.load(std::memory_order_relaxed), config::settings().num_teams);
}

std::uint32_t default_team_thread_limit() {
  return first_set(thread_limit_set_by_program.load(std::memory_order_relaxed), config::settings().teams_thread_limit);
}

void set_default_team_count(std::uint32_t count) { team_count_set_by_program.store(count, std::memory_order_relaxed); }

void set_default_team_thread_limit(std::uint32_t limit) {
  thread_limit_set_by_program.store(limit, std::memory_order_relaxed);
}

}  // namespace heddle::core
