#include "core/task/shared_queue.hpp"

#include <algorithm>
#include <mutex>

namespace heddle::core {

void SharedQueue::push(Task& task) {
  const std::lock_guard lock(mutex_);
  tasks_.emplace(task.priority, &task);
  size_.store(static_cast<std::uint32_t>(tasks_.size()), std::memory_order_relaxed);
}

Task* SharedQueue::take(FunctionRef<bool(const Task&)> wanted) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(tasks_, [&](const auto& entry) { return wanted(*entry.second); });
  if (found == tasks_.end()) return nullptr;
  Task* task = found->second;
  tasks_.erase(found);
  size_.store(static_cast<std::uint32_t>(tasks_.size()), std::memory_order_relaxed);
  return task;
}

}  // namespace heddle::core
