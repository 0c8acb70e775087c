#pragma once

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.hpp"
#include "device/emu/failure.hpp"
#include "device/emu/kernel_abi.hpp"
#include "device/emu/stacks.hpp"
#include "device/emu/warp.hpp"

extern "C"
    [[gnu::visibility("default"),
      gnu::tls_model("initial-exec")]] constinit thread_local heddle::device::emu::Registers heddle_emu_registers;

namespace heddle::device::emu {

class WatchedProgram;

/// One launch, with nothing left to choose.
struct Grid {
  const KernelRecord* kernel;
  void* const* arguments;
  std::uint32_t number;
  std::uint32_t teams;
  std::uint32_t threads;
  std::size_t static_shared_bytes;
  std::uint32_t dynamic_shared_bytes;
  const WatchedProgram* watched;  ///< Or null.
};

/// Runs one team at a time on the calling host thread, so nothing here is shared between host threads.
///
/// A thread runs until it exits or must wait. If it exits, the next one reuses its stack. Only if it waits does it keep
/// the stack as a fiber, and it then switches straight to the next: the lowest ready lane of the same warp, or else of
/// the next warp that has one. A kernel that cannot wait skips all that, and its threads are one compiled loop.
class Team {
 public:
  /// Called now and then while threads spin, with whether none has exited since the last call. False abandons the team.
  using OnSpin = FunctionRef<bool(bool stalled)>;

  /// The team that is running on this host thread. Null outside kernels.
  static Team* current() { return current_; }

  /// Before the first `run` of a launch.
  void prepare(const Grid& grid);
  /// Runs teams [first, end) of the prepared launch.
  std::optional<Failure> run(std::uint32_t first, std::uint32_t end, OnSpin on_spin);

  // The rest is for the running GPU thread.

  const Grid& grid() const { return grid_; }
  const Stacks& stacks() const { return stacks_; }
  std::uint64_t meet(WarpOperation operation, Mask members, std::uint64_t value, std::uint32_t source);
  /// `site` numbers the instructions in program order.
  Mask active_mask(std::uint32_t site);
  /// A `count` of zero means the whole team.
  BarrierVotes barrier(BarrierKind kind, std::uint32_t id, std::uint32_t count, bool vote, std::uint32_t site);
  /// From a loop that may be waiting for another thread.
  void yield();
  /// From one that is not.
  void pace();
  /// From a loop that does nothing but watch the team's own memory. `again` if it last yielded in the same loop.
  void idle(bool again);
  [[noreturn]] void exit_thread();
  [[noreturn]] void fail(std::string cause);

 private:
  using Context = boost::context::detail::fcontext_t;
  using Transfer = boost::context::detail::transfer_t;

  static constexpr std::uint32_t kNoThread = ~0U;
  /// With so many idle turns in a row, every thread that can run has looked since the last write.
  static constexpr std::uint32_t kIdleTurnsOfDeadlock = 2 * kMaxTeamSize;

  struct Fiber {
    Context context;
    std::byte* stack_limit;
    BarrierVotes votes;  ///< Of the last barrier that it passed.
  };

  /// Invariant: all zeros while no thread is at it.
  struct Barrier {
    std::uint32_t waiting;  ///< Threads.
    std::uint32_t in_favour;
    std::uint32_t count;
    std::uint32_t warps_arrived;
    Mask warps_held;
    bool aligned;
    bool mismatched;  ///< Threads came to it in ways that cannot meet, so it never opens.
    std::uint32_t site;
  };

  static void start_fiber(Transfer from);
  [[noreturn]] void run_threads();
  [[noreturn]] void run_unblocked_teams();

  void begin_team();
  std::uint32_t pick_next();
  /// Leaves the running thread's context in `*save`. With `kNoThread`, goes back to `run`.
  void switch_to(std::uint32_t thread, Context* save);
  void start_on_new_stack(Context* save);
  void take_turns();
  void wait();
  void retire();
  [[noreturn]] void abandon();

  void try_to_arrive(std::uint32_t warp_index, std::uint32_t id);
  void try_to_open(std::uint32_t id);

  // In team_failure.cpp.
  Failure explain_deadlock();
  std::string activity_of(std::uint32_t thread) const;
  Backtrace backtrace_of(std::uint32_t thread);

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Team* current_ = nullptr;

  Grid grid_{};
  std::uint32_t end_team_ = 0;
  const OnSpin* on_spin_ = nullptr;
  Context host_ = nullptr;
  std::optional<Failure> failure_;
  bool abandoned_ = false;

  std::uint32_t warp_index_ = 0;  ///< Of the running thread.
  Mask runnable_warps_ = 0;       ///< Includes every warp with a lane that is ready, yielded or converging.
  Mask live_warps_ = 0;
  std::uint32_t live_threads_ = 0;
  std::uint32_t yields_ = 0;
  std::uint32_t idle_turns_ = 0;  ///< In a row.
  std::uint32_t live_threads_at_last_spin_ = 0;

  std::array<Barrier, kBarriers> barriers_{};
  std::array<Mask, kMaxTeamSize / kWarpSize> only_arriving_{};  ///< Lanes at a barrier that will not wait for it.
  std::array<Warp, kMaxTeamSize / kWarpSize> warps_;
  std::array<Fiber, kMaxTeamSize> fibers_;
  std::vector<std::byte> shared_;
  Stacks stacks_;
};

}  // namespace heddle::device::emu
