#include "core/task/scheduler.hpp"

#include <array>
#include <utility>

#include "core/task/run.hpp"
#include "core/team/team.hpp"
#include "core/thread.hpp"
#include "os/processor.hpp"
#include "sync/tree.hpp"

namespace heddle::core {
namespace {

enum class Reach : std::uint8_t { kAnyTask, kDescendants };

template <Reach kReach>
class Scheduler {
 public:
  explicit Scheduler(Thread& thread, sync::WaitList* event = nullptr,
                     std::uint64_t patience_ns = sync::Waiter::kForever)
      : thread_(thread), member_(*thread.member), waiting_(*thread.task), event_(event), patience_ns_(patience_ns) {}

  /// False if it gave up.
  template <typename Done>
  HEDDLE_INLINE bool run_until(Done&& done, sync::Spinner* spinner = nullptr) {
    Task* next = nullptr;
    while (must_go_on(next) || !done()) {
      if (next == nullptr) next = take_at_hand();
      if (next == nullptr) next = search(done, std::exchange(spinner, nullptr));
      if (next == nullptr) break;
      next = run_deferred(thread_, *next);
    }
    resume(next);
    return !gave_up_;
  }

  bool run_one() {
    Task* task = take_at_hand();
    if (task == nullptr && team().needs(Team::kHasTasks)) task = steal_from_next_victim();
    if (task == nullptr) return false;
    resume(run_deferred(thread_, *task));
    return true;
  }

 private:
  static constexpr bool kAnyTask = kReach == Reach::kAnyTask;

  Team& team() const { return *member_.team; }

  // Others' tasks must not stay in the deque, where the implicit task would later take them for its own.
  HEDDLE_INLINE bool must_go_on(const Task* next) const {
    return kAnyTask && (next != nullptr || member_.deque.may_have_items());
  }

  HEDDLE_INLINE void resume(Task* left_over) {
    if (left_over != nullptr) make_ready(thread_, *left_over);
    thread_.ledger.settle_except(thread_, *waiting_.scope, nullptr);
  }

  bool may_run(const Task& task) const {
    const Family& family = *task.siblings;
    if (kAnyTask) return family.phase() == member_.phase;
    if (waiting_.children != nullptr && family.descends_from(waiting_.children->id())) return true;
    for (const Scope* scope = task.scope; scope != nullptr; scope = scope->outer) {
      if (scope->owner == &waiting_) return true;
    }
    return false;
  }

  HEDDLE_INLINE Task* take_at_hand() {
    if (team().shared_queue.size() != 0) [[unlikely]] {
      if (Task* task = take_shared()) return task;
    }
    // With nobody to steal the oldest, a later task that waits for an earlier one would wait for ever.
    if (Task* oldest = nullptr; kAnyTask && member_.team_size() == 1) {
      member_.deque.steal(&oldest, 1, [](const Task&) { return true; });
      return oldest;
    }
    return member_.deque.pop(waiting_.floor);
  }

  Task* take_shared() {
    return team().shared_queue.take([this](const Task& task) { return may_run(task); });
  }

  Task* steal_from(TaskDeque& victim) {
    std::array<Task*, TaskDeque::kMostStolen> loot;
    // A deque holds tasks of one phase only. Not looking at each leaves their misses to overlap below.
    bool is_first = true;
    const std::uint32_t count = victim.steal(loot.data(), kAnyTask ? loot.size() : 1, [&](const Task& task) {
      return !std::exchange(is_first, false) || may_run(task);
    });
    if (count == 0) return nullptr;
    member_.theft_pacing.stole(count, loot[0]->payload_size, sync::now_ns());
    for (std::uint32_t index = 0; index < count; ++index) prefetch(*loot[index]);
    // The oldest runs first, and the next oldest ends up at the bottom.
    for (std::uint32_t index = count - 1; index > 0; --index) member_.deque.push(loot[index]);
    if (count > 1) team().announce_task();
    return loot[0];
  }

  static void prefetch(const Task& task) {
    for (std::size_t offset = 0; offset <= sizeof(Task); offset += kCacheLine) {
      os::prefetch_for_write(reinterpret_cast<const std::byte*>(&task) + offset);
    }
  }

  // A victim that had tasks is asked again; otherwise they are asked in turn, the nearest first.
  Task* steal_from_next_victim() {
    const std::uint32_t size = member_.team_size();
    if (size == 1) return nullptr;
    std::uint32_t& distance = member_.victim_distance;
    const std::uint32_t victim = member_.index + 1 + distance;
    Task* task = steal_from(member_.seats[victim < size ? victim : victim - size].member->deque);
    if (task != nullptr) return task;
    if (++distance == size - 1) distance = 0;
    // Threads that spin cover all victims between them, and would only crowd round one. One that has been asleep, or
    // that shares its processor, has few attempts.
    const bool has_few_attempts =
        std::exchange(was_asleep_, false) || thread_.waiter.history().polls < sync::SpinHistory::kMostPolls;
    return size > sync::tree::kFanOut && has_few_attempts ? steal_from_first_producer() : nullptr;
  }

  Task* steal_from_first_producer() {
    // It may be from a region with another size.
    const std::uint32_t index = team().first_producer.load(std::memory_order_relaxed);
    return index < member_.team_size() && index != member_.index ? steal_from(member_.seats[index].member->deque)
                                                                 : nullptr;
  }

  // The last look before sleeping. A thread that waits for descendants sleeps even with other tasks in view: their
  // owners can run them, and the next push wakes it.
  Task* look_everywhere() {
    if (Task* task = team().shared_queue.size() != 0 ? take_shared() : nullptr) return task;
    for (const Seat& seat : member_.seats) {
      TaskDeque& deque = seat.member->deque;
      if (seat.member == &member_ || !deque.may_have_items()) continue;
      if (Task* task = steal_from(deque)) return task;
      contested_ = true;
    }
    return nullptr;
  }

  template <typename Done>
  [[gnu::noinline]] Task* search(Done& done, sync::Spinner* running_spinner) {
    // Each look at a victim's deque costs the victim a miss.
    constexpr std::uint32_t kPollsBetweenSteals = 4;
    thread_.ledger.settle(thread_);
    sync::Spinner spinner = running_spinner != nullptr ? *running_spinner : sync::Spinner(thread_.waiter.history());
    TheftPacing& pacing = member_.theft_pacing;
    std::uint32_t rest = pacing.has_loot_to_judge() ? pacing.judge_loot(sync::now_ns()) : 0;
    while (!done() && !team().needs(Team::kAbandoned)) {
      if (rest > 0) {
        --rest;
      } else if (team().needs(Team::kHasTasks)) {
        Task* task = team().shared_queue.size() != 0 ? take_shared() : nullptr;
        if (task == nullptr) task = steal_from_next_victim();
        if (task != nullptr) return task;
        rest = member_.victim_distance == 0 ? kPollsBetweenSteals : 0;
      }
      if (spinner.pause()) continue;
      if (const std::uint32_t nap_ns = kAnyTask ? pacing.take_nap_ns() : 0) {
        thread_.waiter.sleep_unless(done, {.event = event_}, nap_ns);
        continue;
      }
      Task* task = sleep(done, spinner.nap_ns());
      spinner.resume();
      if (task != nullptr || gave_up_) return task;
    }
    return nullptr;
  }

  Task* sleep(FunctionRef<bool()> done, std::uint64_t nap_ns) {
    Task* task = nullptr;
    const auto has_reason_to_stay = [&] {
      if (done()) return true;
      contested_ = false;
      task = team().needs(Team::kHasTasks) ? look_everywhere() : nullptr;
      return task != nullptr || (kAnyTask && contested_);
    };
    const std::uint64_t began = sync::now_ns();
    const auto end = kAnyTask ? sync::WaitList::End::kFront : sync::WaitList::End::kBack;
    thread_.waiter.sleep_unless(has_reason_to_stay, {event_, &team().hungry, end}, std::min(patience_ns_, nap_ns));
    was_asleep_ = true;
    if (kAnyTask && task == nullptr && team().needs(Team::kHasTasks) && !done())
      member_.theft_pacing.was_woken_for_tasks();
    gave_up_ = task == nullptr && sync::now_ns() - began >= patience_ns_;
    return task;
  }

  Thread& thread_;
  Member& member_;
  const Task& waiting_;
  sync::WaitList* event_;
  std::uint64_t patience_ns_;
  bool contested_ = false;
  bool was_asleep_ = false;
  bool gave_up_ = false;
};

}  // namespace

void run_any_tasks_until(Thread& thread, FunctionRef<bool()> done, sync::WaitList* event, sync::Spinner& spinner) {
  Scheduler<Reach::kAnyTask>(thread, event).run_until(done, &spinner);
}

bool run_descendants_until(Thread& thread, FunctionRef<bool()> done, std::uint64_t patience_ns) {
  return Scheduler<Reach::kDescendants>(thread, nullptr, patience_ns).run_until(done);
}

void run_descendants_until_children_complete(Thread& thread) {
  const Family& children = *thread.task->children;
  Scheduler<Reach::kDescendants>(thread).run_until([&children] { return children.incomplete() == 0; });
}

bool run_one_descendant(Thread& thread) { return Scheduler<Reach::kDescendants>(thread).run_one(); }

}  // namespace heddle::core
