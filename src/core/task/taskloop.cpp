#include "core/task/taskloop.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/math.hpp"
#include "core/task/spawn.hpp"

namespace heddle::core {
namespace {

/// Which iterations each of the loop's tasks has.
class Division {
 public:
  Division(const Iterations& iterations, TaskloopGrain grain, std::uint32_t team_size) : iterations_(iterations) {
    constexpr std::uint64_t kTasksForEachMember = 8;
    const std::uint64_t value = std::max<std::uint64_t>(grain.value, 1);
    switch (grain.kind) {
      case TaskloopGrain::Kind::kDefault: tasks_ = team_size == 1 ? 1 : kTasksForEachMember * team_size; break;
      case TaskloopGrain::Kind::kTaskCount: tasks_ = value; break;
      case TaskloopGrain::Kind::kGrainsize:
        exact_size_ = grain.strict ? value : 0;
        tasks_ = grain.strict ? divide_rounding_up(iterations.count, value) : iterations.count / value;
        break;
    }
    tasks_ = std::clamp<std::uint64_t>(tasks_, 1, iterations.count);
    even_ = EvenSplit(iterations.count, tasks_);
  }

  std::uint64_t tasks() const { return tasks_; }

  HEDDLE_INLINE void fill(Task& task, const TaskPattern& pattern, std::uint64_t number) const {
    const Chunk chunk = exact_size_ != 0 ? nth_chunk(number, exact_size_, iterations_.count) : even_.part(number);
    events::emit(&events::Listener::taskloop_chunk, task, chunk.begin, chunk.size());
    pattern.fill(task.payload(), pattern, iterations_.value<std::uint64_t>(chunk.begin),
                 iterations_.value<std::uint64_t>(chunk.end), iterations_.step, number + 1 == tasks_);
  }

 private:
  Iterations iterations_;
  std::uint64_t tasks_ = 1;
  std::uint64_t exact_size_ = 0;
  EvenSplit even_;
};

Task& allocate_like(Thread& thread, const TaskPattern& pattern) {
  return allocate_task(thread, pattern.entry, pattern.traits, pattern.size, pattern.alignment);
}

/// A loop whose tasks are made only as they run. What is deferred is a range of them, which splits in halves. So
/// the creator's work does not grow with the number of tasks, and a task costs little more than a call.
class LazyLoop {
 public:
  static void spawn(Thread& thread, const TaskPattern& pattern, const Division& division, CodeAddress caller) {
    auto* loop = new LazyLoop(pattern, division, thread.member->team_size());
    defer(thread, loop->make_range_task(thread, {0, division.tasks()}), {}, caller);
  }

 private:
  struct Range {
    LazyLoop* loop;
    Chunk numbers;
  };

  LazyLoop(const TaskPattern& pattern, const Division& division, std::uint32_t team_size)
      : pattern_(pattern),
        data_(static_cast<const std::byte*>(pattern.data), static_cast<const std::byte*>(pattern.data) + pattern.size),
        division_(division),
        is_shared_(team_size > 1) {
    // Thieves cannot reach what a thread keeps while it is in a long task, so that is a small part of its share.
    constexpr std::uint64_t kPartsOfShare = 32;
    most_kept_ = std::max<std::uint64_t>(division.tasks() / (kPartsOfShare * team_size), 1);
    pattern_.data = data_.data();
  }

  Task& make_range_task(Thread& thread, Chunk numbers) {
    // Even a cancelled range must give up its reference.
    Task& task = allocate_task(thread, run_range, {.must_be_entered = true}, sizeof(Range), alignof(Range));
    new (task.payload()) Range{this, numbers};
    references_.fetch_add(1, std::memory_order_relaxed);
    return task;
  }

  // The new range is another child of the task that met the loop, so that its `taskwait` covers it.
  void give_away_half(Thread& thread, Chunk& numbers) {
    const std::uint64_t middle = numbers.end - numbers.size() / 2;
    defer_as_sibling(thread, make_range_task(thread, {middle, numbers.end}));
    numbers.end = middle;
  }

  void run(Thread& thread, Chunk numbers) {
    const TaskDeque& deque = thread.member->deque;
    Task& task = allocate_like(thread, pattern_);
    for (; !numbers.empty() && !is_discarded(thread); ++numbers.begin) {
      if (is_shared_) {
        while (numbers.size() > most_kept_) give_away_half(thread, numbers);
        if (numbers.size() > 1 && !deque.may_have_items()) give_away_half(thread, numbers);
      }
      division_.fill(task, pattern_, numbers.begin);
      run_at_once(thread, task, pattern_.entry, task.payload(), {});
    }
    free_task(thread, task);
  }

  static void run_range(void* payload) {
    const auto [loop, numbers] = *static_cast<Range*>(payload);
    loop->run(Thread::current(), numbers);
    // Each range releases its reads of the loop, and the last acquires them all.
    if (loop->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete loop;
  }

  TaskPattern pattern_;
  std::vector<std::byte> data_;
  Division division_;
  bool is_shared_;
  std::uint64_t most_kept_;
  alignas(kCacheLine) std::atomic<std::uint64_t> references_{0};
};

// The compiler's copying code reads the creator's variables, so it must run before the creator goes on.
bool can_be_lazy(const Thread& thread, const TaskPattern& pattern) {
  return pattern.copy == nullptr && !pattern.traits.undeferred && pattern.priority <= 0 && !thread.task->traits.final &&
         !events::attached();
}

}  // namespace

void spawn_taskloop(Thread& thread, const TaskPattern& pattern, const Iterations& iterations, TaskloopGrain grain,
                    CodeAddress caller) {
  events::emit(&events::Listener::work, events::Edge::kBegin, events::Work::kTaskloop, iterations.count, caller);
  if (iterations.count != 0) {
    const Division division(iterations, grain, thread.member->team_size());
    if (division.tasks() > 1 && can_be_lazy(thread, pattern)) {
      LazyLoop::spawn(thread, pattern, division, caller);
    } else {
      for (std::uint64_t number = 0; number < division.tasks() && !is_discarded(thread); ++number) {
        Task& task = allocate_like(thread, pattern);
        if (pattern.priority > 0) task.priority = allowed_priority(pattern.priority);
        division.fill(task, pattern, number);
        submit(thread, task, {}, caller);
      }
    }
  }
  events::emit(&events::Listener::work, events::Edge::kEnd, events::Work::kTaskloop, iterations.count, caller);
}

}  // namespace heddle::core
