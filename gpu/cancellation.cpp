#include "barrier.hpp"
#include "debug.hpp"
#include "task_book.hpp"

namespace heddle::gpu {
namespace {

enum Construct : int32_t { kParallel = 1, kLoop, kSections, kTaskgroup };

uint32_t& flag_of(Construct construct) {
  return construct == kParallel ? team_roll().region_cancelled : team_roll().loop_cancelled;
}

}  // namespace

/// Returns 1 if the thread is to leave the construct.
HEDDLE_ENTRY int32_t __kmpc_cancel(Location*, int32_t, Construct construct) {
  trace_call();
  Feature<Roll>::use();
  if (!can_cancel()) return 0;
  if (construct == kTaskgroup) {
    Feature<TaskBook>::use();
    if (TaskBook* book = task_book(); book != nullptr && book->here.group != nullptr)
      book->here.group->cancelled = true;
  } else if (context().team_size() > 1) {
    hardware::store(flag_of(construct), 1U);  // It publishes nothing: the barrier that follows does.
  }
  trace(TraceCategory::kSync, "cancels its construct");
  return 1;
}

HEDDLE_ENTRY int32_t __kmpc_cancellationpoint(Location*, int32_t, Construct construct) {
  trace_call();
  if (!can_cancel()) return 0;
  if (construct == kTaskgroup) return tasks_are_cancelled();
  return context().team_size() > 1 && hardware::load(flag_of(construct)) != 0;
}

HEDDLE_ENTRY int omp_get_cancellation() { return static_cast<int>(__heddle_environment.cancellation); }

}  // namespace heddle::gpu
