#include "profile/dependences.hpp"

namespace heddle::profile {

std::uint64_t Dependences::add_task() {
  const std::uint64_t id = task_count_.fetch_add(1, std::memory_order_relaxed) % ((1ULL << kTaskBits) - 1) + 1;
  Task& task = tasks_[id % kRingSize];
  task.id.set(id);
  task.latest_edge.set(0);
  task.lane.store(nullptr, std::memory_order_relaxed);
  return id;
}

Dependences::Task* Dependences::find(std::uint64_t task) {
  Task& slot = tasks_[task % kRingSize];
  return task != 0 && slot.id.get() == task ? &slot : nullptr;
}

void Dependences::add_edge(std::uint64_t source, std::uint64_t sink) {
  Task* task = find(sink);
  if (task == nullptr) return;
  const std::uint64_t id = edge_count_.fetch_add(1, std::memory_order_relaxed) + 1;
  Edge& edge = edges_[id % kRingSize];
  edge.id.set(id);
  edge.source.set(source);
  edge.earlier_edge.set(task->latest_edge.get());
  task->latest_edge.set(id);
}

void Dependences::task_started(std::uint64_t task, ThreadLog& log, Nanoseconds now) {
  Task* sink = find(task);
  if (sink == nullptr) return;
  for (std::uint64_t id = sink->latest_edge.get(); id != 0 && edges_[id % kRingSize].id.get() == id;) {
    const Edge& edge = edges_[id % kRingSize];
    const Task* source = find(edge.source.get());
    // Both ends lie just inside their slices.
    if (const Lane* lane = source != nullptr ? source->lane.load(std::memory_order_relaxed) : nullptr)
      log.timeline()->arrow(arrow_name(process_, id), *lane, source->end.get() - 1, log.lane(), now + 1);
    id = edge.earlier_edge.get();
  }
  sink->latest_edge.set(0);
}

void Dependences::task_ended(std::uint64_t task, const Lane& lane, Nanoseconds now) {
  if (Task* ended = find(task)) {
    ended->end.set(now);
    ended->lane.store(&lane, std::memory_order_relaxed);
  }
}

}  // namespace heddle::profile
