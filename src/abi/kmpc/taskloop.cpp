// Clang's calls for `taskloop`. It builds one task as a pattern, which never runs.

#include "core/task/taskloop.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "abi/kmpc/task.hpp"
#include "base/compiler.hpp"
#include "core/task/spawn.hpp"
#include "core/task/wait.hpp"

using namespace heddle;
using core::TaskloopGrain;
using kmpc::Location;
using kmpc::TaskHeader;
using kmpc::ThreadId;

namespace {

using Duplicate = void (*)(TaskHeader* copy, const TaskHeader* pattern, std::int32_t is_last);

void fill_task(void* payload, const core::TaskPattern& pattern, std::uint64_t first, std::uint64_t end,
               std::uint64_t step, bool is_last) {
  const auto [lower, upper, shareds] = pattern.offsets;
  auto* bytes = static_cast<std::byte*>(std::memcpy(payload, pattern.data, pattern.size));
  auto* header = static_cast<TaskHeader*>(payload);
  if (shareds != 0) header->shareds = bytes + shareds;
  *reinterpret_cast<std::uint64_t*>(bytes + lower) = first;
  *reinterpret_cast<std::uint64_t*>(bytes + upper) = end - step;
  if (pattern.copy == nullptr) return;
  reinterpret_cast<Duplicate>(pattern.copy)(header, static_cast<const TaskHeader*>(pattern.data), is_last);
}

void run_taskloop(TaskHeader& header, bool may_defer, const std::int64_t* lower, const std::int64_t* upper,
                  std::int64_t step, bool nogroup, TaskloopGrain grain, os::AnyFunction duplicate, CodeAddress caller) {
  core::Thread& thread = core::Thread::current();
  core::Task& task = header.task();
  const auto offset_of = [&](const void* part) {
    return part == nullptr ? 0
                           : static_cast<std::uint32_t>(static_cast<const std::byte*>(part) -
                                                        reinterpret_cast<std::byte*>(&header));
  };
  core::TaskPattern pattern{
      .entry = task.entry,
      .traits = task.traits,
      .priority = task.priority != 0 ? header.priority : 0,
      .data = &header,
      .size = task.payload_size,
      .alignment = core::payload_alignment(task),
      .copy = duplicate,
      .fill = fill_task,
      .offsets = {offset_of(lower), offset_of(upper), offset_of(header.shareds)},
  };
  pattern.traits.undeferred = !may_defer;

  if (!nogroup) core::begin_taskgroup(thread, core::ScopeOrigin::kProgram, caller);
  core::spawn_taskloop(thread, pattern, core::Iterations::closed(*lower, *upper, step), grain, caller);
  kmpc::destroy_objects(header);
  core::free_task(thread, task);
  if (!nogroup) core::end_taskgroup(thread, caller);
}

}  // namespace

// Clang numbers the kinds of grain as the core does.
HEDDLE_EXPORT void __kmpc_taskloop_5(const Location*, ThreadId, TaskHeader* pattern, int condition,
                                     const std::int64_t* lower, const std::int64_t* upper, std::int64_t step,
                                     int nogroup, int kind, std::uint64_t grain, int strict,
                                     os::AnyFunction duplicate) {
  run_taskloop(*pattern, condition != 0, lower, upper, step, nogroup != 0,
               {static_cast<TaskloopGrain::Kind>(kind), strict != 0, grain}, duplicate, HEDDLE_CALLER);
}

HEDDLE_EXPORT void __kmpc_taskloop(const Location*, ThreadId, TaskHeader* pattern, int condition,
                                   const std::int64_t* lower, const std::int64_t* upper, std::int64_t step, int nogroup,
                                   int kind, std::uint64_t grain, os::AnyFunction duplicate) {
  run_taskloop(*pattern, condition != 0, lower, upper, step, nogroup != 0,
               {static_cast<TaskloopGrain::Kind>(kind), false, grain}, duplicate, HEDDLE_CALLER);
}
