// GCC's calls for parallel and teams regions.

#include "abi/gomp/parallel.hpp"

#include "base/compiler.hpp"
#include "core/team/league.hpp"
#include "core/team/parallel.hpp"
#include "core/thread.hpp"

using namespace heddle;
using core::Thread;
using gomp::Body;

// GCC turns a false `if` clause into one thread.
HEDDLE_EXPORT void GOMP_parallel(Body body, void* data, unsigned num_threads, unsigned flags) {
  Thread& thread = Thread::current();
  if (num_threads != 1)
    return core::run_parallel(thread, gomp::clauses_of(num_threads, flags), gomp::job_of(body, data), HEDDLE_CALLER);
  core::fork_alone(thread, events::RegionKind::kParallel, HEDDLE_CALLER);
  events::call_program(body, data);
  core::join(thread);
}

// Before GCC 4.9, the program itself called the body between these two.
HEDDLE_EXPORT void GOMP_parallel_start(Body body, void* data, unsigned num_threads) {
  Thread& thread = Thread::current();
  core::fork(thread, core::form_team(thread, {.num_threads = num_threads, .is_called_by_program = true}, HEDDLE_CALLER),
             gomp::job_of(body, data));
}

HEDDLE_EXPORT void GOMP_parallel_end() { core::join(Thread::current()); }

HEDDLE_EXPORT void GOMP_teams_reg(Body body, void* data, unsigned num_teams, unsigned thread_limit,
                                  unsigned /*flags*/) {
  core::run_league(Thread::current(), {num_teams, num_teams, thread_limit}, gomp::job_of(body, data), HEDDLE_CALLER);
}

// In a target region, the program runs one team each time that this returns true.
HEDDLE_EXPORT bool GOMP_teams4(unsigned fewest_teams, unsigned most_teams, unsigned thread_limit, bool is_first) {
  if (!is_first) return core::become_next_team(Thread::current());
  core::become_first_team(Thread::current(), {fewest_teams, most_teams, thread_limit});
  return true;
}

// Before GCC 12, a target region on the host had one team.
HEDDLE_EXPORT void GOMP_teams(unsigned /*num_teams*/, unsigned thread_limit) {
  core::become_first_team(Thread::current(), {1, 1, thread_limit});
}
