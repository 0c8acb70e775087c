#pragma once

#include "config/controls.hpp"
#include "core/team/clauses.hpp"
#include "core/team/job.hpp"
#include "events/events.hpp"

namespace heddle::gomp {

/// The code of a region or a task. It takes a pointer to all its data.
using Body = void (*)(void* data);

/// The job's first argument is the data.
inline void invoke_body(const core::Job& job, core::Thread& /*thread*/) {
  events::call_program(reinterpret_cast<Body>(job.function), job.arguments[0]);
}

inline core::Job job_of(Body body, void* data) {
  return {invoke_body, reinterpret_cast<os::AnyFunction>(body), {data}};
}

/// The low bits of `flags` are the `proc_bind` clause, or zero.
inline core::ParallelClauses clauses_of(unsigned num_threads, unsigned flags) {
  constexpr unsigned kBindBits = 7;
  core::ParallelClauses clauses{.num_threads = num_threads};
  if ((flags & kBindBits) != 0) clauses.bind = static_cast<config::ProcBind>(flags & kBindBits);
  return clauses;
}

}  // namespace heddle::gomp
