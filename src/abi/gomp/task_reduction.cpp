// GCC's calls for task reductions.

#include "abi/gomp/task_reduction.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "abi/gomp/parallel.hpp"
#include "base/math.hpp"
#include "core/reduce/task_reduction.hpp"
#include "core/task/wait.hpp"
#include "core/team/barrier.hpp"
#include "core/team/parallel.hpp"

using namespace heddle;
using core::Thread;
using gomp::Reductions;

namespace {

// One allocation serves a whole chain of descriptions. `allocate(size, alignment)` gives zeroed memory.
template <typename Allocate>
void supply_blocks(Reductions& first, std::uint32_t team_size, Allocate allocate) {
  std::size_t alignment = kCacheLine;
  for (const Reductions* part = &first; part != nullptr; part = part->next)
    alignment = std::max(alignment, part->alignment);
  const auto size_of = [&](const Reductions& part) { return align_up(part.block_size * team_size, alignment); };
  std::size_t size = 0;
  for (const Reductions* part = &first; part != nullptr; part = part->next) size += size_of(*part);
  auto* blocks = static_cast<std::byte*>(allocate(size, alignment));
  for (Reductions* part = &first; part != nullptr; part = part->next) {
    part->blocks = blocks;
    blocks += size_of(*part);
  }
}

void* allocate_zeroed(std::size_t size, std::size_t alignment) {
  return std::memset(operator new(size, std::align_val_t{alignment}), 0, size);
}

void add_to_current_scope(Thread& thread, const Reductions& first) {
  for (const Reductions* part = &first; part != nullptr; part = part->next) {
    const Reductions::Variable* variables = part->variables();
    for (std::size_t index = 0; index < part->count; ++index) {
      const auto [original, offset, unused] = variables[index];
      const std::size_t end = index + 1 < part->count ? variables[index + 1].offset : part->block_size;
      core::add_task_reduction(thread, *thread.task->scope,
                               {original, original, end - offset, part->blocks + offset, part->block_size});
    }
  }
}

// The region's data begins with a pointer to its reductions.
Reductions& reductions_in(void* data) { return **static_cast<Reductions**>(data); }

void invoke_with_reductions(const core::Job& job, Thread& thread) {
  core::begin_taskgroup(thread, core::ScopeOrigin::kRuntime, {});
  add_to_current_scope(thread, reductions_in(job.arguments[0]));
  gomp::invoke_body(job, thread);
  core::end_taskgroup(thread, {});
}

}  // namespace

void gomp::register_reductions(Thread& thread, Reductions& reductions) {
  supply_blocks(reductions, thread.member->team_size(), allocate_zeroed);
  add_to_current_scope(thread, reductions);
}

void gomp::register_workshare_reductions(Thread& thread, Reductions& reductions, CodeAddress caller) {
  core::Member& member = *thread.member;
  supply_blocks(reductions, member.team_size(), [&](std::size_t size, std::size_t alignment) {
    return member.reduction_blocks.emplace_back().enter(member, size, alignment);
  });
  core::begin_taskgroup(thread, core::ScopeOrigin::kRuntime, caller);
  add_to_current_scope(thread, reductions);
}

HEDDLE_EXPORT void GOMP_taskgroup_reduction_register(Reductions* reductions) {
  gomp::register_reductions(Thread::current(), *reductions);
}

HEDDLE_EXPORT void GOMP_taskgroup_reduction_unregister(Reductions* reductions) {
  operator delete(reductions->blocks, std::align_val_t{kCacheLine});
}

HEDDLE_EXPORT void GOMP_scope_start(Reductions* reductions) {
  gomp::register_workshare_reductions(Thread::current(), *reductions, HEDDLE_CALLER);
}

HEDDLE_EXPORT void GOMP_workshare_task_reduction_unregister(bool cancelled) {
  Thread& thread = Thread::current();
  core::end_taskgroup(thread, HEDDLE_CALLER);
  thread.member->reduction_blocks.back().leave();
  thread.member->reduction_blocks.pop_back();
  if (!cancelled) core::pass_barrier(thread, events::Wait::kInternalBarrier, HEDDLE_CALLER);
}

// Returns the size of the team, for the program to combine that many blocks.
HEDDLE_EXPORT unsigned GOMP_parallel_reductions(gomp::Body body, void* data, unsigned num_threads, unsigned flags) {
  Thread& thread = Thread::current();
  core::Team& team = core::form_team(thread, gomp::clauses_of(num_threads, flags), HEDDLE_CALLER);
  const unsigned size = team.size();
  supply_blocks(reductions_in(data), size, allocate_zeroed);
  core::Job job = gomp::job_of(body, data);
  job.invoke = invoke_with_reductions;
  core::fork(thread, team, job);
  invoke_with_reductions(job, thread);
  core::join(thread);
  return size;
}

// Turns each of `count` addresses into this thread's copy. The first `with_original` also get their original's
// address, after them.
HEDDLE_EXPORT void GOMP_task_reduction_remap(std::size_t count, std::size_t with_original, void** addresses) {
  const Thread& thread = Thread::current();
  for (std::size_t index = 0; index < count; ++index) {
    const core::OwnCopy copy = core::find_task_reduction(thread, *thread.task->scope, addresses[index]);
    addresses[index] = copy.address;
    if (index < with_original) addresses[count + index] = copy.original;
  }
}
