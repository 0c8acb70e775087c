#pragma once

#include <cstdint>

#include "base/compiler.hpp"
#include "core/team/clauses.hpp"
#include "core/team/job.hpp"
#include "core/team/team.hpp"
#include "core/thread.hpp"

namespace heddle::core {

/// Forms the team for a parallel region. Its size is settled, and nothing runs yet.
Team& form_team(Thread& thread, const ParallelClauses& clauses, CodeAddress caller);
/// Starts the workers on `job`, and makes the calling thread the team's primary. It must then do its own part.
void fork(Thread& thread, Team& team, const Job& job);
/// Ends the region that the thread is the primary of.
void join(Thread& thread);

/// A whole region.
void run_parallel(Thread& thread, const ParallelClauses& clauses, const Job& job, CodeAddress caller);

/// A region that is known to have one thread. `join` ends it.
void fork_alone(Thread& thread, events::RegionKind kind, CodeAddress caller);

/// A team that only carries the teams of a league. `fork` and `join` apply.
Team& form_carrier_team(Thread& thread, std::uint32_t size);

}  // namespace heddle::core
