#include "core/task/shared_queue.hpp"

#include <algorithm>
#include <mutex>

namespace heddle::core {

void SharedQueue::push(Task& task) {
  const std::lock_guard lock(mutex_);
  auto level = std::ranges::lower_bound(levels_, task.priority, {}, &Level::priority);
  if (level == levels_.end() || level->priority != task.priority) level = levels_.insert(level, {task.priority});
  level->tasks.push(task);
  size_.store(size() + 1, std::memory_order_relaxed);
}

Task* SharedQueue::take(FunctionRef<bool(const Task&)> wanted) {
  const std::lock_guard lock(mutex_);
  for (auto level = levels_.end(); level != levels_.begin();) {
    Task* const task = (--level)->tasks.take(wanted);
    if (task == nullptr) continue;
    if (level->tasks.empty()) levels_.erase(level);
    size_.store(size() - 1, std::memory_order_relaxed);
    return task;
  }
  return nullptr;
}

}  // namespace heddle::core
