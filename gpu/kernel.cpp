// How a kernel starts and ends, and parallel regions.
//
// In a generic kernel thread 0 is the main thread, and is also thread 0 of its parallel regions. So no warp is set
// aside and any thread limit is met exactly.
#include "barrier.hpp"
#include "debug.hpp"
#include "task_book.hpp"

namespace heddle::gpu {
namespace {

constexpr int32_t kRunsProgram = -1;
/// The optimiser's state machine dismisses workers whose number is within a warp of the block's end, where LLVM keeps
/// its main thread. It compares as signed, so this number keeps them all.
constexpr int32_t kIsWorker = INT32_MIN;

constexpr size_t kMaxCaptures = 64;

/// Runs a region on a worker, which fetches the captured variables itself.
using Wrapper = void (*)(uint16_t level, uint32_t thread);

/// What the main thread hands its workers.
/// Invariant: it writes only while they all wait at the barrier that starts a region, or are on their way there.
struct Job {
  Wrapper wrapper;  ///< Null is the termination signal.
  Context context;
  Controls controls;
  void* captures[kMaxCaptures];
};

Job& job() { return hardware::shared<Job>(); }

template <size_t>
using Capture = void*;

template <typename, size_t... kIndices>
struct Call {
  [[gnu::always_inline]] static bool if_count_matches(void* body, int32_t* thread, void** captures, size_t count) {
    if (count != sizeof...(kIndices)) return false;
    int32_t bound_thread = 0;
    reinterpret_cast<void (*)(int32_t*, int32_t*, Capture<kIndices>...)>(body)(thread, &bound_thread,
                                                                               captures[kIndices]...);
    return true;
  }
};

template <typename, size_t... kCounts>
struct Calls {
  [[gnu::always_inline]] static bool any(void* body, int32_t* thread, void** captures, size_t count) {
    return (__make_integer_seq<Call, size_t, kCounts>::if_count_matches(body, thread, captures, count) || ...);
  }
};

[[gnu::always_inline]] void end_implicit_task() {
  close_task_book();
  leave_team();
}

/// A GPU call must match its callee's parameters. `count` is a constant wherever this is inlined, so one call remains.
[[gnu::always_inline]] void run_region(Context inner, void* body, void** captures, size_t count) {
  const ScopedContext scope(inner);
  auto thread = static_cast<int32_t>(inner.thread_number());
  TaskBook* const outer_book = task_book();
  set_task_book(nullptr);
  __make_integer_seq<Calls, size_t, kMaxCaptures + 1>::any(body, &thread, captures, count);
  end_implicit_task();
  set_task_book(outer_book);
}

uint32_t choose_team_size(Context outer, bool condition, int32_t requested, bool has_wrapper) {
  if (outer.level > 0 || !condition || outer.sequential == Sequential::kLoneThread) return 1;
  // Flang gives no wrapper, and leaves shared variables on the main thread's stack, which no other thread can reach.
  if (outer.sequential == Sequential::kMainThread && !has_wrapper) return 1;
  const uint32_t wanted = requested > 0 ? requested : controls().threads;
  return wanted == 0 ? hardware::threads() : min(wanted, hardware::threads());
}

Sequential who_runs_sequential_code(ExecutionMode mode) {
  if (mode == ExecutionMode::kGeneric) return Sequential::kMainThread;
  return mode == ExecutionMode::kGuarded ? Sequential::kAllGuarded : Sequential::kAllThreads;
}

}  // namespace

HEDDLE_ENTRY bool __kmpc_kernel_parallel(Wrapper* wrapper) {
  trace_call();
  *wrapper = job().wrapper;
  if (*wrapper == nullptr) {
    trace(TraceCategory::kCalls, "__kmpc_kernel_parallel: leaves on the termination signal");
    return false;
  }
  Context inner = job().context;
  if (hardware::thread() >= inner.outer_team_size) return false;
  inner.stack_used = 0;
  context() = inner;
  if (has_controls(inner)) own<Controls>() = job().controls;
  trace(TraceCategory::kParallel, "worker joins a team of {u}", inner.team_size());
  return true;
}

HEDDLE_ENTRY void __kmpc_kernel_end_parallel() {
  trace_call();
  HEDDLE_ASSERT(context().level == 1, "a worker leaves a region at level {u}", uint32_t{context().level});
  HEDDLE_ASSERT(context().stack_used == 0, "a worker leaves a region without freeing its shared variables");
  end_implicit_task();
}

HEDDLE_ENTRY void __kmpc_get_shared_variables(void*** captures) {
  trace_call();
  *captures = job().captures;
}

HEDDLE_ENTRY int8_t __kmpc_is_spmd_exec_mode() {
  trace_call();
  return context().all_run_sequential_code() ? 1 : 0;
}

HEDDLE_ENTRY [[gnu::always_inline]] int32_t __kmpc_target_init(const KernelEnvironment* kernel,
                                                               LaunchEnvironment* launch) {
  hardware::shared<Launch>().environment = launch;
  Context initial{};
  initial.sequential = who_runs_sequential_code(kernel->mode);
  initial.outer_team_size = 1;
  context() = initial;
  set_task_book(nullptr);
  trace_call();
  if (can_cancel()) {
    if (hardware::thread() == 0) team_roll() = {};
    if (initial.all_run_sequential_code()) wait_for_block();
  }
  if (__kmpc_is_spmd_exec_mode() != 0 || hardware::thread() == 0) return kRunsProgram;

  while (kernel->needs_state_machine != 0) {
    wait_for_block();
    Wrapper wrapper = nullptr;
    if (__kmpc_kernel_parallel(&wrapper)) {
      wrapper(0, hardware::thread());
      __kmpc_kernel_end_parallel();
    }
    if (wrapper == nullptr) break;
    wait_for_block();
  }
  return kIsWorker;
}

HEDDLE_ENTRY [[gnu::always_inline]] void __kmpc_target_deinit() {
  trace_call();
  HEDDLE_ASSERT(context().level == 0, "the kernel ends at level {u}", uint32_t{context().level});
  close_task_book();
  if (context().all_run_sequential_code()) return;
  job().wrapper = nullptr;
  wait_for_block();
}

// Ahead of time, `used` and a flag of `heddle cc` keep the optimiser from listing the regions that this calls. Nested
// ones would make it recursive then, and it would be inlined nowhere.
HEDDLE_ENTRY [[gnu::always_inline, gnu::used]] void __kmpc_parallel_60(Location*, int32_t, int32_t condition,
                                                                       int32_t requested, int32_t /*binding*/,
                                                                       void* body, Wrapper wrapper, void** captures,
                                                                       size_t count, int32_t strict) {
  trace_call();
  if (count > kMaxCaptures) fail("a parallel region uses {u} outer variables; the limit is {u}", count, kMaxCaptures);
  HEDDLE_ASSERT(requested > 0 || requested == -1, "num_threads is {d}, and must be positive", requested);
  const Context outer = context();
  const uint32_t size = choose_team_size(outer, condition != 0, requested, wrapper != nullptr);
  if (strict != 0 && condition != 0 && requested > 0 && size != static_cast<uint32_t>(requested)) {
    fail("num_threads(strict: {d}) cannot be met: the region can have {u}", requested, size);
  }
  const Context inner = outer.nested(size);

  const bool all_are_here = outer.level == 0 && outer.all_run_sequential_code();
  const bool wakes_workers = !all_are_here && size > 1;
  // Clang enters the region of a combined construct once for each chunk of its loop. Those need no barriers, as nothing
  // outside the region shares data with it.
  const bool block_meets =
      wakes_workers || (all_are_here && (outer.sequential == Sequential::kAllGuarded || size != hardware::threads()));

  if (wakes_workers) {
    job().wrapper = wrapper;
    job().context = inner;
    if (has_controls(outer)) job().controls = controls();
    for (size_t i = 0; i < count; ++i) job().captures[i] = captures[i];
  }
  if (block_meets) {
    if (hardware::thread() == 0) prepare_barrier(size);
    wait_for_block();
  }
  if (!all_are_here || hardware::thread() < size) {
    trace(TraceCategory::kParallel, "region begins at level {u} with {u} threads", uint32_t{inner.level}, size);
    run_region(inner, body, captures, count);
    trace(TraceCategory::kParallel, "region ends at level {u}", uint32_t{inner.level});
  }
  if (block_meets) wait_for_block();
  context() = outer;  // Tells the optimiser that idle threads agree with the others.
}

HEDDLE_ENTRY void __kmpc_barrier_simple_spmd(Location*, int32_t) {
  trace_call();
  wait_for_block();
}

HEDDLE_ENTRY void __kmpc_barrier_simple_generic(Location*, int32_t) {
  trace_call();
  wait_for_block();
}

}  // namespace heddle::gpu
