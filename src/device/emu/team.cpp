#include "device/emu/team.hpp"

#include <cstdint>
#include <utility>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "base/text.hpp"

constinit thread_local heddle::device::emu::Registers heddle_emu_registers{};

namespace heddle::device::emu {
namespace {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;
using boost::context::detail::ontop_fcontext;
using boost::context::detail::transfer_t;

/// Enough for a thread to take a lock, work and release it within one turn.
constexpr std::int32_t kPatience = 32;
constexpr std::uint32_t kYieldsBetweenSpinChecks = 256;

/// A GPU does not wait for threads that have exited, which hides the program's fault, so here barriers do. But LLVM's
/// device runtime dismisses spare threads on purpose, and then keeps its workers at this one.
constexpr std::uint32_t kLenientBarrier = 8;

Registers& registers() { return heddle_emu_registers; }
std::uint32_t current_lane() { return registers().thread % kWarpSize; }

/// A context exists only once its fiber has left, so the one that runs next puts it away.
transfer_t store_context(transfer_t from) {
  if (from.data != nullptr) *static_cast<boost::context::detail::fcontext_t*>(from.data) = from.fctx;
  return from;
}

/// Unlike a plain jump this ends in a return, which keeps the processor's prediction of later returns in step.
void resume(boost::context::detail::fcontext_t target, void* save) { ontop_fcontext(target, save, store_context); }

}  // namespace

void Team::prepare(const Grid& grid) {
  grid_ = grid;
  const std::size_t shared_bytes = grid.static_shared_bytes + grid.dynamic_shared_bytes;
  // With a margin on both sides, which a watched program reports accesses to.
  shared_.assign(shared_bytes + 3 * kSharedAlignment, std::byte{kGarbageByte});
  auto* const shared = reinterpret_cast<std::byte*>(
      align_up(reinterpret_cast<std::uintptr_t>(shared_.data()) + kSharedAlignment, kSharedAlignment));
  registers() = {.threads = grid.threads,
                 .teams = grid.teams,
                 .grid = grid.number,
                 .dynamic_shared_bytes = grid.dynamic_shared_bytes,
                 .shared = shared,
                 .shared_end = shared + shared_bytes};
}

std::optional<Failure> Team::run(std::uint32_t first, std::uint32_t end, OnSpin on_spin) {
  current_ = this;
  on_spin_ = &on_spin;
  end_team_ = end;
  abandoned_ = false;
  for (registers().team = first; registers().team < end && !abandoned_; ++registers().team) {
    begin_team();
    switch_to(pick_next(), &host_);
    if (!abandoned_ && live_threads_ != 0) {
      failure_ = explain_deadlock();
      abandoned_ = true;
    }
  }
  if (abandoned_) {
    stacks_.give_back_all();
    barriers_ = {};
    only_arriving_ = {};
  }
  current_ = nullptr;
  return std::exchange(failure_, std::nullopt);
}

void Team::begin_team() {
  const std::uint32_t warps = divide_rounding_up(grid_.threads, kWarpSize);
  for (std::uint32_t index = 0; index < warps; ++index) {
    warps_[index].reset(first_bits(grid_.threads - index * kWarpSize));
  }
  barriers_ = {};
  warp_index_ = 0;
  runnable_warps_ = live_warps_ = first_bits(warps);
  live_threads_ = grid_.threads;
  live_threads_at_last_spin_ = idle_turns_ = 0;
}

HEDDLE_INLINE std::uint32_t Team::pick_next() {
  for (;;) {
    Warp& warp = warps_[warp_index_];
    if (warp.ready == 0 && warp.converging != 0) warp.end_convergence();
    if (warp.ready != 0) [[likely]] {
      const std::uint32_t lane = lowest(warp.ready);
      warp.ready &= ~bit(lane);
      return warp_index_ * kWarpSize + lane;
    }
    warp.ready = std::exchange(warp.yielded, 0);
    if (warp.ready == 0) runnable_warps_ &= ~bit(warp_index_);
    if (runnable_warps_ == 0) return kNoThread;
    const Mask later = runnable_warps_ & ~first_bits(warp_index_ + 1);
    warp_index_ = lowest(later != 0 ? later : runnable_warps_);
  }
}

HEDDLE_INLINE void Team::switch_to(std::uint32_t thread, Context* save) {
  if (thread == kNoThread) return resume(host_, static_cast<void*>(save));
  registers().thread = thread;
  if ((warps_[warp_index_].started & bit(thread % kWarpSize)) == 0) return start_on_new_stack(save);
  registers().stack_limit = fibers_[thread].stack_limit;
  resume(fibers_[thread].context, static_cast<void*>(save));
}

void Team::start_on_new_stack(Context* save) {
  std::byte* const limit = registers().stack_limit = stacks_.take();
  if (limit == nullptr) {
    failure_ = Failure{.cause = "there is no memory or address space for its stacks", .team = registers().team};
    abandoned_ = true;
    if (save != &host_) abandon();
    return;
  }
  jump_fcontext(make_fcontext(Stacks::top(limit), kMaxStackBytes, start_fiber), static_cast<void*>(save));
}

void Team::start_fiber(Transfer from) {
  store_context(from);
  if (current_->grid_.kernel->may_block != 0) current_->run_threads();
  current_->run_unblocked_teams();
}

void Team::run_unblocked_teams() {
  const KernelEntry entry = grid_.kernel->entry;
  for (;; ++registers().team) {
    entry(grid_.arguments, 0, grid_.threads);
    if (registers().team + 1 == end_team_) break;
  }
  live_threads_ = 0;
  stacks_.give_back(registers().stack_limit);
  switch_to(kNoThread, nullptr);
  std::unreachable();
}

void Team::run_threads() {
  for (std::uint32_t thread = registers().thread;;) {
    warps_[warp_index_].started |= bit(thread % kWarpSize);
    fibers_[thread].stack_limit = registers().stack_limit;
    registers().patience = kPatience;
    grid_.kernel->entry(grid_.arguments, thread, thread + 1);
    retire();
    thread = pick_next();
    if (thread == kNoThread || (warps_[warp_index_].started & bit(thread % kWarpSize)) != 0) {
      stacks_.give_back(registers().stack_limit);
      switch_to(thread, nullptr);
      std::unreachable();
    }
  }
}

HEDDLE_INLINE void Team::wait() {
  idle_turns_ = 0;
  take_turns();
}

HEDDLE_INLINE void Team::take_turns() {
  const std::uint32_t self = registers().thread;
  const std::uint32_t next = pick_next();
  if (next != self) switch_to(next, &fibers_[self].context);
}

inline void Team::retire() {
  Warp& warp = warps_[warp_index_];
  warp.live &= ~bit(current_lane());
  --live_threads_;
  idle_turns_ = 0;
  if (warp.live == 0) live_warps_ &= ~bit(warp_index_);
  // Whatever waited for this thread no longer does. A lane that is still to run here will look for itself.
  if (warp.meeting != 0) {
    for_each_bit(warp.meeting, [&](std::uint32_t lane) {
      if ((warp.meeting & bit(lane)) != 0) warp.try_to_end_meeting(lane);
    });
  }
  if (warp.ready != 0) return;
  for (std::uint32_t id = 0; id < kBarriers; ++id) {
    if (barriers_[id].waiting == 0) continue;
    if (warp.live == 0) {
      try_to_open(id);
    } else {
      try_to_arrive(warp_index_, id);
    }
  }
}

void Team::exit_thread() {
  retire();
  // This stack is in use until the switch, so the next thread must not be given it.
  std::byte* const own = registers().stack_limit;
  std::byte* const spare = stacks_.take();
  stacks_.give_back(own);
  if (spare != nullptr) stacks_.give_back(spare);
  switch_to(pick_next(), nullptr);
  std::unreachable();
}

void Team::abandon() {
  abandoned_ = true;
  resume(host_, nullptr);
  std::unreachable();
}

void Team::yield() {
  if (++yields_ % kYieldsBetweenSpinChecks == 0) {
    const bool stalled = std::exchange(live_threads_at_last_spin_, live_threads_) == live_threads_;
    if (!(*on_spin_)(stalled)) abandon();
  }
  pace();
}

void Team::pace() {
  warps_[warp_index_].yielded |= bit(current_lane());
  registers().patience = kPatience;
  wait();
}

void Team::idle(bool again) {
  idle_turns_ = again ? idle_turns_ + 1 : 0;
  if (idle_turns_ > kIdleTurnsOfDeadlock) switch_to(kNoThread, &fibers_[registers().thread].context);
  warps_[warp_index_].yielded |= bit(current_lane());
  take_turns();
}

std::uint64_t Team::meet(WarpOperation operation, Mask members, std::uint64_t value, std::uint32_t source) {
  const std::uint32_t lane = current_lane();
  if ((members & bit(lane)) == 0) [[unlikely]] {
    fail(format("lane %u is not in the mask 0x%08x of its own warp operation", lane, members));
  }
  Warp& warp = warps_[warp_index_];
  warp.meet(lane, operation, members, value, source);
  wait();
  return warp.lanes[lane].result;
}

Mask Team::active_mask(std::uint32_t site) {
  const std::uint32_t lane = current_lane();
  Warp& warp = warps_[warp_index_];
  // The depth of the stack tells apart most callers of one function. Deeper lanes go first, as they have yet to return.
  const auto room = static_cast<std::byte*>(__builtin_frame_address(0)) - registers().stack_limit;
  warp.lanes[lane].value = static_cast<std::uint64_t>(room) << 32 | site;
  warp.converging |= bit(lane);
  wait();
  return static_cast<Mask>(warp.lanes[lane].result);
}

BarrierVotes Team::barrier(BarrierKind kind, std::uint32_t id, std::uint32_t count, bool vote, std::uint32_t site) {
  if (id >= kBarriers) [[unlikely]] {
    fail(format("there is no barrier %u: a team has %u", id, kBarriers));
  }
  if (count % kWarpSize != 0) [[unlikely]] {
    fail(format("barrier %u is for %u threads, which is not a whole number of warps", id, count));
  }
  Barrier& barrier = barriers_[id];
  const bool aligned = kind == BarrierKind::kAligned;
  if (barrier.waiting++ == 0) {
    barrier.count = count;
    barrier.aligned = aligned;
    barrier.site = site;
  } else if (barrier.count != count || (aligned && barrier.aligned && barrier.site != site)) [[unlikely]] {
    barrier.mismatched = true;
  }
  barrier.in_favour += vote ? 1 : 0;

  const std::uint32_t self = registers().thread;
  if (kind == BarrierKind::kArrive) only_arriving_[warp_index_] |= bit(current_lane());
  warps_[warp_index_].at_barrier[id] |= bit(current_lane());
  try_to_arrive(warp_index_, id);
  wait();
  return fibers_[self].votes;
}

inline void Team::try_to_arrive(std::uint32_t warp_index, std::uint32_t id) {
  Warp& warp = warps_[warp_index];
  if (warp.at_barrier[id] != warp.live) return;
  const Mask leaving = std::exchange(only_arriving_[warp_index], 0);
  warp.at_barrier[id] &= ~leaving;
  warp.ready |= leaving;
  ++barriers_[id].warps_arrived;
  barriers_[id].warps_held |= bit(warp_index);
  try_to_open(id);
}

void Team::try_to_open(std::uint32_t id) {
  Barrier& barrier = barriers_[id];
  const bool complete = barrier.count != 0      ? barrier.warps_arrived * kWarpSize == barrier.count
                        : id == kLenientBarrier ? barrier.warps_held == live_warps_
                                                : barrier.waiting == grid_.threads;
  if (!complete || barrier.mismatched) return;

  // Lanes of warps that did not arrive whole stay for the barrier's next use.
  std::uint32_t staying = 0;
  const BarrierVotes votes{.in_favour = barrier.in_favour, .against = barrier.waiting - barrier.in_favour};
  for_each_bit(live_warps_, [&](std::uint32_t index) {
    Warp& warp = warps_[index];
    if ((barrier.warps_held & bit(index)) == 0) {
      staying += static_cast<std::uint32_t>(std::popcount(warp.at_barrier[id]));
      return;
    }
    for_each_bit(warp.at_barrier[id], [&](std::uint32_t lane) { fibers_[index * kWarpSize + lane].votes = votes; });
    warp.ready |= std::exchange(warp.at_barrier[id], 0);
  });
  runnable_warps_ |= barrier.warps_held;
  barrier = staying == 0 ? Barrier{} : Barrier{.waiting = staying, .count = barrier.count};
}

}  // namespace heddle::device::emu
