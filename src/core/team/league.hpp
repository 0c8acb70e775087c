#pragma once

#include <cstdint>

#include "base/compiler.hpp"
#include "core/team/clauses.hpp"
#include "core/team/job.hpp"
#include "core/thread.hpp"

namespace heddle::core {

/// Runs a `teams` region. Any number of teams is served by no more threads than a parallel region would get.
void run_league(Thread& thread, const TeamsClauses& clauses, const Job& job, CodeAddress caller);

/// For a compiler that loops over the teams of a target region itself: turns the region's initial task into the first
/// team, and then into each next one, until that returns false.
void become_first_team(Thread& thread, const TeamsClauses& clauses);
bool become_next_team(Thread& thread);

/// The defaults for later leagues on the host. Zero is no wish.
std::uint32_t default_team_count();
std::uint32_t default_team_thread_limit();
void set_default_team_count(std::uint32_t count);
void set_default_team_thread_limit(std::uint32_t limit);

}  // namespace heddle::core
