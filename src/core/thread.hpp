#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/compiler.hpp"
#include "config/controls.hpp"
#include "config/places.hpp"
#include "core/task/ledger.hpp"
#include "core/task/task.hpp"
#include "core/team/clauses.hpp"
#include "core/team/member.hpp"
#include "core/team/team.hpp"
#include "events/events.hpp"
#include "sync/slabs.hpp"
#include "sync/waiter.hpp"

namespace heddle::core {

class Lock;
class NestLock;

namespace detail {
// The library's only thread-local variable.
[[gnu::tls_model("initial-exec"), gnu::visibility("hidden")]] extern constinit thread_local Thread* current_thread;
/// Gives a thread that the program started its record and its initial task.
HEDDLE_ASIDE Thread& adopt_this_thread();
}  // namespace detail

/// A thread's idle teams. Regions nest, so each depth of nesting gets the same team every time.
class TeamStack {
 public:
  HEDDLE_INLINE Team& take(Thread& owner) {
    Team& team = top_ != nullptr ? *top_ : *new Team(owner);
    top_ = team.next_idle;
    return team;
  }
  HEDDLE_INLINE void give_back(Team& team) {
    team.next_idle = top_;
    top_ = &team;
  }
  Team* top() const { return top_; }

 private:
  Team* top_ = nullptr;
};

/// All that the runtime keeps for one thread. A record is never freed: when its thread ends, it waits for another.
class Thread : public events::Subject {
 public:
  explicit Thread(std::int32_t its_id);

  HEDDLE_INLINE static Thread& current() {
    Thread* thread = detail::current_thread;
    return __builtin_expect(thread != nullptr, 1) ? *thread : detail::adopt_this_thread();
  }
  /// Null for a thread that has not used OpenMP. Safe in a signal handler.
  HEDDLE_INLINE static Thread* current_if_known() { return detail::current_thread; }

  const config::TaskControls& controls() const { return *task->controls; }
  config::TaskControls& edit_controls() { return task->edit_controls(); }
  const Region& region() const { return member->team->region; }
  config::Placement placement() const { return member->placement; }
  /// Empty on the host.
  std::optional<int> device_number() const { return region().group->device_number; }

  /// The member from which this thread descends at a nesting level, or null if there is no such level.
  const Member* ancestor(std::int64_t level) const;
  /// How many threads the enclosing regions keep busy, if each nests like this one's.
  std::uint32_t threads_alongside() const;
  std::uint32_t share_of_processors() const;

  /// Never zero, and never the same twice in the process.
  std::uint64_t unique_number() { return ++last_unique_number_; }

  /// Its place in the innermost team.
  Member* member = nullptr;
  Task* task = nullptr;
  /// Small, and different from that of every other living thread. The first thread to use OpenMP has zero.
  const std::int32_t id;
  // What the settings say, where the fast paths have it at hand.
  bool can_cancel = false;
  bool binds_by_level = false;
  bool shows_or_sets_affinity = false;
  events::ThreadKind kind = events::ThreadKind::kInitial;
  Ledger ledger;

  TeamStack solo_teams;
  TeamStack crewed_teams;
  std::int16_t bound_place = -1;
  std::uint32_t criticals_held = 0;
  /// The outermost of the critical sections that it is in.
  std::array<Lock*, 8> criticals{};
  struct alignas(32) HeldLock {
    NestLock* lock;
    const Task* task;
    std::uint32_t depth;
  };
  std::vector<HeldLock> nest_locks_held;

  /// Clauses that the compiler passes in calls of their own, ahead of their construct.
  struct Announced {
    ParallelClauses parallel;
    TeamsClauses teams;
    /// A detached task that is made but not yet submitted.
    Task* detached_task = nullptr;
  } announced;

  /// By the variable's number; null where the thread has not used it. See threadprivate.hpp.
  std::vector<void*> threadprivate_copies;

  sync::Slabs slabs;
  sync::Waiter waiter;

 private:
  std::uint64_t last_unique_number_;
};

}  // namespace heddle::core
