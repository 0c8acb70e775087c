// Clang's and Flang's calls for parallel and teams regions.

#include <alloca.h>

#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <utility>

#include "abi/kmpc/location.hpp"
#include "base/compiler.hpp"
#include "core/team/league.hpp"
#include "core/team/parallel.hpp"
#include "core/thread.hpp"
#include "os/call.hpp"

using namespace heddle;
using core::Job;
using core::Thread;
using kmpc::Location;
using kmpc::ThreadId;

namespace {

constexpr std::size_t kArgumentsInJob = std::tuple_size_v<decltype(Job::arguments)>;

// A region's code takes pointers to the thread's id and number, and then the program's arguments. It ignores any
// more that it is given, so the job need not say how many there are.
void invoke_with_few(const Job& job, Thread& thread) {
  using Function = void (*)(ThreadId*, std::int32_t*, void*, void*, void*, void*, void*);
  ThreadId id = thread.id;
  auto number = static_cast<std::int32_t>(thread.member->index);
  const auto& [a, b, c, d, e] = job.arguments;
  events::call_program(reinterpret_cast<Function>(job.function), &id, &number, a, b, c, d, e);
}

// The job has only the beginning and the end of the arguments.
void invoke_with_many(const Job& job, Thread& thread) {
  const std::span given(static_cast<void**>(job.arguments[0]), static_cast<void**>(job.arguments[1]));
  ThreadId id = thread.id;
  auto number = static_cast<std::int32_t>(thread.member->index);
  auto** all = static_cast<void**>(alloca((given.size() + 2) * sizeof(void*)));
  all[0] = &id;
  all[1] = &number;
  std::ranges::copy(given, all + 2);
  events::call_program_with(job.function, {all, given.size() + 2});
}

template <typename Run>
[[gnu::noinline]] void with_large_job(os::AnyFunction function, std::size_t count, std::va_list arguments, Run run) {
  auto** all = static_cast<void**>(alloca(count * sizeof(void*)));
  for (std::size_t index = 0; index < count; ++index) all[index] = va_arg(arguments, void*);
  run(Job{invoke_with_many, function, {static_cast<void*>(all), static_cast<void*>(all + count)}});
}

template <typename Run>
void with_job(os::AnyFunction function, std::size_t count, std::va_list arguments, Run run) {
  if (count > kArgumentsInJob) return with_large_job(function, count, arguments, run);
  Job job{invoke_with_few, function};
  for (std::size_t index = 0; index < count; ++index) job.arguments[index] = va_arg(arguments, void*);
  run(job);
}

HEDDLE_INLINE void run_parallel(const Job& job, CodeAddress caller) {
  Thread& thread = Thread::current();
  core::run_parallel(thread, std::exchange(thread.announced.parallel, {}), job, caller);
}

HEDDLE_INLINE Thread& fork_alone(events::RegionKind kind, CodeAddress caller) {
  Thread& thread = Thread::current();
  thread.announced.parallel = {};
  core::fork_alone(thread, kind, caller);
  return thread;
}

std::uint32_t positive_or_zero(std::int32_t value) { return static_cast<std::uint32_t>(std::max(value, 0)); }

void announce_sizes(std::uint32_t count, const std::int32_t* sizes) {
  core::ParallelClauses& clauses = Thread::current().announced.parallel;
  clauses.num_threads = positive_or_zero(sizes[0]);
  clauses.nested_sizes = {reinterpret_cast<const std::uint32_t*>(sizes + 1), count - 1};
}

void announce_strictness(int severity, const char* message) {
  constexpr int kWarning = 1;
  Thread::current().announced.parallel.strict = core::Strictness{severity != kWarning, message};
}

}  // namespace

HEDDLE_EXPORT ThreadId __kmpc_global_thread_num(const Location*) { return Thread::current().id; }

HEDDLE_EXPORT void __kmpc_fork_call(const Location*, std::int32_t count, os::AnyFunction function, ...) {
  std::va_list arguments;
  va_start(arguments, function);
  with_job(function, count, arguments, [caller = HEDDLE_CALLER](const Job& job) { run_parallel(job, caller); });
  va_end(arguments);
}

HEDDLE_EXPORT void __kmpc_fork_call_if(const Location*, std::int32_t, os::AnyFunction function, std::int32_t condition,
                                       void* argument) {
  const Job job{invoke_with_few, function, {argument}};
  if (condition != 0) return run_parallel(job, HEDDLE_CALLER);
  Thread& thread = fork_alone(events::RegionKind::kParallel, HEDDLE_CALLER);
  invoke_with_few(job, thread);
  core::join(thread);
}

HEDDLE_EXPORT void __kmpc_serialized_parallel(const Location*, ThreadId) {
  fork_alone(events::RegionKind::kParallelCalledByProgram, HEDDLE_CALLER);
}
HEDDLE_EXPORT void __kmpc_end_serialized_parallel(const Location*, ThreadId) { core::join(Thread::current()); }

HEDDLE_EXPORT void __kmpc_push_num_threads(const Location*, ThreadId, std::int32_t size) { announce_sizes(1, &size); }

HEDDLE_EXPORT void __kmpc_push_num_threads_list(const Location*, ThreadId, std::uint32_t count,
                                                const std::int32_t* sizes) {
  announce_sizes(count, sizes);
}

HEDDLE_EXPORT void __kmpc_push_num_threads_strict(const Location*, ThreadId, std::int32_t size, int severity,
                                                  const char* message) {
  announce_sizes(1, &size);
  announce_strictness(severity, message);
}

HEDDLE_EXPORT void __kmpc_push_num_threads_list_strict(const Location*, ThreadId, std::uint32_t count,
                                                       const std::int32_t* sizes, int severity, const char* message) {
  announce_sizes(count, sizes);
  announce_strictness(severity, message);
}

HEDDLE_EXPORT void __kmpc_push_proc_bind(const Location*, ThreadId, int policy) {
  // Clang has one number for `master`, which is the routines', and another for `primary`.
  constexpr int kPrimary = 5;
  if (policy == kPrimary) policy = std::to_underlying(config::ProcBind::kPrimary);
  if (policy > std::to_underlying(config::ProcBind::kSpread)) return;
  Thread::current().announced.parallel.bind = static_cast<config::ProcBind>(policy);
}

// For `thread_limit` on a target region that runs on the host, in a task of its own.
HEDDLE_EXPORT void __kmpc_set_thread_limit(const Location*, ThreadId, std::int32_t limit) {
  if (limit > 0) Thread::current().edit_controls().thread_limit = limit;
}

HEDDLE_EXPORT void __kmpc_push_num_teams_51(const Location*, ThreadId, std::int32_t fewest, std::int32_t most,
                                            std::int32_t thread_limit) {
  Thread::current().announced.teams = {positive_or_zero(fewest), positive_or_zero(most),
                                       positive_or_zero(thread_limit)};
}

HEDDLE_EXPORT void __kmpc_push_num_teams(const Location* location, ThreadId id, std::int32_t count,
                                         std::int32_t thread_limit) {
  __kmpc_push_num_teams_51(location, id, count, count, thread_limit);
}

HEDDLE_EXPORT void __kmpc_fork_teams(const Location*, std::int32_t count, os::AnyFunction function, ...) {
  std::va_list arguments;
  va_start(arguments, function);
  with_job(function, count, arguments, [caller = HEDDLE_CALLER](const Job& job) {
    Thread& thread = Thread::current();
    core::run_league(thread, std::exchange(thread.announced.teams, {}), job, caller);
  });
  va_end(arguments);
}
