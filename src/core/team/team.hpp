#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/compiler.hpp"
#include "config/controls.hpp"
#include "config/places.hpp"
#include "core/loop/workshare.hpp"
#include "core/task/shared_queue.hpp"
#include "core/team/member.hpp"
#include "events/events.hpp"
#include "os/processor.hpp"
#include "sync/barrier.hpp"
#include "sync/mutex.hpp"
#include "sync/waiter.hpp"

namespace heddle::core {

class Crew;
class Thread;

/// What the teams of a `teams` region share.
struct League : events::Subject {
  sync::Mutex reduction_mutex;
};

/// An initial thread and all the threads that descend from it: the program itself, a target region, or one team of a
/// league.
struct ContentionGroup {
  std::uint32_t team_number = 0;
  std::uint32_t team_count = 1;
  /// Empty on the host.
  std::optional<int> device_number;
  /// What the launch asks of a league in this target region; zero for no wish.
  std::uint32_t launch_teams = 0;
  /// Null outside a league, and where the program itself loops over the teams.
  League* league = nullptr;
  /// Kept only while there is a thread limit, and used through `std::atomic_ref`.
  std::uint32_t busy_workers = 0;
};

/// What all members know about the region that their team is running.
struct Region {
  /// Where the primary thread came from. Null at level zero.
  Member* parent = nullptr;
  ContentionGroup* group = nullptr;
  std::uint32_t level = 0;
  std::uint32_t active_level = 0;
  /// What each implicit task starts with.
  config::TaskControls controls;
  /// The sizes for the levels below the next, as far as a list gave them.
  std::span<const std::uint32_t> deeper_sizes;
};

/// Threads that run regions together. A team belongs for good to the thread that is its primary, keeps its workers
/// between regions, and is never freed.
///
/// Invariant: the primary changes the team only between a join and the next fork, and the mailboxes order that with
/// the workers' reads. Between regions a worker reads only `generation`, `attention` and the seats that it already has.
class Team : public events::Subject {
 public:
  /// Why a waiting member must do more than watch the one word that it waits for.
  enum Attention : std::uint32_t {
    kHasTasks = 1,
    kCancelled = 2,
    /// The process has forked, and only one member is left.
    kAbandoned = 4,
  };

  explicit Team(Thread& owner);
  ~Team();

  /// Gets ready for `size` members, and returns how many there are: fewer, if threads cannot be started.
  std::uint32_t resize(std::uint32_t size);
  /// Makes all members begin their counts afresh, which they must after a change of size or a cancellation.
  void start_generation();
  /// Ends the workers' threads, between regions.
  void dismiss_workers();
  bool has_workers() const;
  /// Has each worker call `errand`, between regions, and waits for them.
  void send_errand(Errand errand);
  /// In the child of a fork, for a team whose region `survivor` was in.
  void abandon(Member& survivor);

  std::span<const Seat> seats() const { return seats_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(seats_.size()); }
  Workshare& workshare(std::uint32_t slot) { return workshares_[slot]; }

  bool needs(std::uint32_t attention_bits) const {
    return (attention.load(std::memory_order_relaxed) & attention_bits) != 0;
  }
  /// Teammates may never reach the construct that this member is at.
  bool is_interrupted() const { return needs(kCancelled | kAbandoned); }

  /// After a task became ready: gets a member to look for it.
  HEDDLE_INLINE void announce_task() {
    if (!needs(kHasTasks)) [[unlikely]]
      attention.fetch_or(kHasTasks, std::memory_order_relaxed);
    sync::full_fence();  // Pairs with the fence of a member that goes to sleep.
    hungry.wake_one();
  }

  // Written only when they change, so that they stay in every member's cache.
  alignas(kFalseSharingRange) Region region;
  config::Placement primary_placement;
  config::ProcBind binding = config::ProcBind::kFalse;
  /// It only carries the teams of a league, and the program never sees it.
  bool carries_league = false;
  os::FloatingPointMode floating_point_mode;
  std::atomic<std::uint32_t> generation{0};
  std::atomic<std::uint32_t> attention{0};
  /// The phase in which a loop or sections construct was cancelled.
  std::atomic<std::uint64_t> cancelled_phase{kNoPhase};
  sync::Barrier<> barrier;

  /// Members that sleep for want of tasks.
  alignas(kFalseSharingRange) sync::WaitList hungry;
  /// Members that sleep until a teammate gets further in a worksharing construct.
  sync::WaitList progress;
  SharedQueue shared_queue;
  /// A hint for thieves, which in a large team would take long to find a lone producer by asking in turn.
  alignas(kFalseSharingRange) std::atomic<std::uint32_t> first_producer{0};
  std::atomic<std::uint64_t> phase_of_first_producer{0};

  /// What `copyprivate` hands round.
  alignas(kFalseSharingRange) void* broadcast = nullptr;
  /// Detached tasks that have only their event left to wait for.
  std::atomic<int> awaited_events_of_dependent_tasks{0};
  std::atomic<int> other_awaited_events{0};

  // Only the primary uses these.
  /// The member that the primary thread goes back to.
  alignas(kFalseSharingRange) Member* resumes = nullptr;
  /// The next in the owner's stack of idle teams.
  Team* next_idle = nullptr;
  /// Counted against the contention group's thread limit.
  std::uint32_t reserved_workers = 0;
  CodeAddress caller;
  /// For a team at level zero.
  ContentionGroup own_group;
  Member primary;

 private:
  static constexpr std::uint64_t kNoPhase = ~std::uint64_t{0};

  alignas(kFalseSharingRange) std::span<const Seat> seats_;
  Seat primary_seat_;
  /// Both are null as long as the team has had one member only.
  std::unique_ptr<Workshare[]> workshares_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace heddle::core
