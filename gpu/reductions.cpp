// Reductions within a warp, a team and a league. Values combine in an order that only the launch's shape decides, so a
// floating-point sum is the same in every run.
#include "barrier.hpp"
#include "debug.hpp"

namespace heddle::gpu {
namespace {

/// The compiler's code for one `reduction` clause. `list` points to the thread's private values.
struct Reducer {
  /// What a lane does with the values that a shuffle brings it.
  enum Action : int16_t { kCombine = 0, kIgnore = 3 };

  using Shuffle = void (*)(void* list, int16_t lane, int16_t distance, Action action);
  /// Moves the values of each warp's lane 0 to the block's first threads. It has barriers.
  using GatherWarps = void (*)(void* list, int32_t warps);
  /// Copies or combines between the list and one record of the buffer.
  using Transfer = void (*)(void* buffer, int32_t record, void* list);

  void* list;
  Shuffle shuffle;
  GatherWarps gather_warps;

  /// Leaves in lane 0 the result of the first `count` lanes.
  [[gnu::always_inline]] void reduce_warp(uint32_t count) const {
    const uint32_t lane = hardware::thread() % kWarpSize;
    for (uint32_t distance = kWarpSize / 2; distance > 0; distance /= 2) {
      if (distance >= count) continue;
      shuffle(list, static_cast<int16_t>(lane), static_cast<int16_t>(distance),
              lane < distance && lane + distance < count ? kCombine : kIgnore);
    }
  }

  /// Leaves in thread 0 the result of the first `count` threads. The whole team calls it.
  [[gnu::always_inline]] void reduce_team(uint32_t count) const {
    const uint32_t warp_start = hardware::thread() / kWarpSize * kWarpSize;
    if (warp_start < count) reduce_warp(min(count - warp_start, kWarpSize));
    if (count <= kWarpSize) return;
    const uint32_t warps = pieces(count, kWarpSize);
    gather_warps(list, static_cast<int32_t>(warps));
    if (warp_start == 0) reduce_warp(warps);
  }
};

struct IsLastTeam {
  bool value;
};

}  // namespace

HEDDLE_ENTRY int32_t __kmpc_shuffle_int32(int32_t value, int16_t distance, int16_t width) {
  return hardware::shuffle_down(lanes_below(context().team_size()), value, distance, width);
}

HEDDLE_ENTRY int64_t __kmpc_shuffle_int64(int64_t value, int16_t distance, int16_t width) {
  return hardware::shuffle_down(lanes_below(context().team_size()), value, distance, width);
}

/// Returns 1 to the thread that is to add its values to the original variables.
HEDDLE_ENTRY [[gnu::always_inline]] int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(Location*, uint64_t bytes,
                                                                                   void* list, Reducer::Shuffle shuffle,
                                                                                   Reducer::GatherWarps gather_warps) {
  trace_call();
  const Context here = context();
  trace(TraceCategory::kSync, "reduces {u} bytes across {u} threads", bytes, here.team_size());
  if (!whole_team_reduces()) return 0;
  if (here.team_size() > 1) Reducer{list, shuffle, gather_warps}.reduce_team(here.team_size());
  return here.thread_number() == 0;
}

HEDDLE_ENTRY void* __kmpc_reduction_get_fixed_buffer() {
  return reinterpret_cast<void*>(launch_environment().reduction_buffer);
}

/// Each team leaves its values in its own record, and the last to do so combines them all.
HEDDLE_ENTRY [[gnu::always_inline]] int32_t __kmpc_nvptx_teams_reduce_nowait_v2(
    Location*, void* buffer, uint32_t, uint64_t bytes, void* list, Reducer::Shuffle shuffle,
    Reducer::GatherWarps gather_warps, Reducer::Transfer store_record, Reducer::Transfer, Reducer::Transfer load_record,
    Reducer::Transfer combine_record) {
  trace_call();
  const Reducer reducer{list, shuffle, gather_warps};
  const uint32_t thread = hardware::thread();
  const Context outer = context();
  // Guarded code may have one variable for all threads, so only one of them can use it.
  if (outer.sequential == Sequential::kAllGuarded && outer.level == 0 && thread != 0) return 0;
  // The compiler's code below has barriers and shuffles, so threads that are all here must count as a team.
  const bool all_are_here = outer.level == 0 && outer.sequential == Sequential::kAllThreads;
  const ScopedContext scope(all_are_here ? outer.nested(hardware::threads()) : outer);
  const uint32_t threads = context().team_size();
  const uint32_t teams = hardware::blocks();
  trace(TraceCategory::kSync, "reduces {u} bytes across {u} teams", bytes, teams);

  // In an SPMD kernel the compilers give each thread its own copy of the team's variables.
  if (context().sequential == Sequential::kAllThreads) reducer.reduce_team(threads);
  if (teams == 1) return thread == 0;

  bool& is_last = hardware::shared<IsLastTeam>().value;
  if (thread == 0) {
    HEDDLE_ASSERT(buffer != nullptr, "the launch has no buffer for a reduction across teams");
    store_record(buffer, static_cast<int32_t>(hardware::block()), list);
    uint32_t& reduced = launch_environment().teams_reduced;
    hardware::fence<hardware::kDevice>();  // Releases the record to the fence below.
    is_last = hardware::fetch_add(reduced, 1U) == teams - 1;
    if (is_last) {
      hardware::fence<hardware::kDevice>();  // Acquires all records. The barrier passes that on to the team.
      hardware::store(reduced, 0U);
    }
  }
  wait_for_team();
  if (!is_last) return 0;

  if (thread < teams) load_record(buffer, static_cast<int32_t>(thread), list);
  for (uint32_t team = thread + threads; team < teams; team += threads) {
    combine_record(buffer, static_cast<int32_t>(team), list);
  }
  reducer.reduce_team(min(threads, teams));
  return thread == 0;
}

}  // namespace heddle::gpu
