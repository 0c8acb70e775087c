#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "base/function_ref.hpp"
#include "base/linked_queue.hpp"
#include "core/task/task.hpp"
#include "sync/mutex.hpp"

namespace heddle::core {

/// A team's ready tasks that belong on no deque: those with a priority, and those that a thread outside the team
/// released. Members look here first.
class SharedQueue {
 public:
  std::uint32_t size() const { return size_.load(std::memory_order_relaxed); }

  /// A fence is needed before waking the team.
  void push(Task& task);

  /// The oldest of the highest priority that is `wanted`, or null.
  Task* take(FunctionRef<bool(const Task&)> wanted);

 private:
  struct Level {
    std::int32_t priority;
    LinkedQueue<Task, &Task::beneath> tasks;
  };

  std::atomic<std::uint32_t> size_{0};
  sync::Mutex mutex_;
  std::vector<Level> levels_;  ///< By rising priority. None is empty.
};

}  // namespace heddle::core
