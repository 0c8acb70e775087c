#include "core/task/run.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/math.hpp"
#include "base/text.hpp"
#include "core/depend/graph.hpp"
#include "core/task/background.hpp"
#include "os/report.hpp"

namespace heddle::core {
namespace {

// For a thread that may not be in the task's team.
void hand_to_team(Task& task) {
  if (task.traits.background) return run_in_background(task);
  finish_tasks_at_exit();
  Team& team = task.siblings->team();
  team.shared_queue.push(task);
  team.announce_task();
  // A member that waits for its own descendants may be the only one that is allowed to run it.
  team.hungry.wake_all();
}

// Only for the throttle, which guesses from these whether an event holds things up.
void count_awaited_event(const Task& task, int change) {
  Team& team = task.siblings->team();
  (task.node != nullptr ? team.awaited_events_of_dependent_tasks : team.other_awaited_events)
      .fetch_add(change, std::memory_order_relaxed);
}

// False if the task's event is still outstanding, and will complete it.
HEDDLE_INLINE bool body_completes(Task& task) {
  if (!task.traits.detached) [[likely]]
    return true;
  count_awaited_event(task, 1);
  // Pairs with the subtraction in `fulfil_event`, so that whichever is later sees the writes of both.
  if (task.outstanding.fetch_sub(1, std::memory_order_acq_rel) != 1) return false;
  count_awaited_event(task, -1);
  return true;
}

void complete_elsewhere(Thread& thread, Task& task, DependenceGraph::OnReady on_ready) {
  Family& family = *task.siblings;
  Scope& scope = *task.scope;
  if (task.node != nullptr) family.graph()->finish(*task.node, on_ready);
  free_task(thread, task);
  family.remove_children(thread, 1);
  scope.subtract(1);
}

}  // namespace

// `posix_memalign` takes many times as long as `malloc`, and leaves slivers that slow later calls.
Task& allocate_task_on_heap(std::size_t size, std::size_t alignment) {
  constexpr std::size_t kLargestAlignment = 64 << 20;
  alignment = std::max(alignment, kCacheLine);
  const bool is_possible = size <= UINT32_MAX && alignment <= kLargestAlignment;
  void* block = is_possible ? std::malloc(sizeof(Task) + alignment + size) : nullptr;
  if (block == nullptr) {
    os::fatal("cannot make a task with %s bytes of private data: %s", with_commas(size).c_str(),
              is_possible ? "out of memory" : "it is too large or too strictly aligned");
  }
  const auto start = reinterpret_cast<std::uintptr_t>(block);
  const std::size_t offset = align_up(start + sizeof(Task), alignment) - sizeof(Task) - start;
  Task& task = *new (static_cast<std::byte*>(block) + offset) Task;
  task.heap_offset = static_cast<std::uint32_t>(offset);
  task.heap_alignment_bits = std::countr_zero(alignment);
  return task;
}

void free_task_on_heap(Task& task) { std::free(reinterpret_cast<std::byte*>(&task) - task.heap_offset); }

void make_ready(Thread& thread, Task& task) {
  if (task.traits.background || task.priority > 0) [[unlikely]]
    return hand_to_team(task);
  thread.member->deque.push(&task);
  thread.member->team->announce_task();
}

Task* run_deferred(Thread& thread, Task& task) {
  thread.ledger.settle_except(thread, *task.scope, task.siblings);
  task.depth = 0;
  enter_task(thread, task);
  call_entry(thread, task.entry, task.payload());
  leave_task(thread, task);
  return finish_counted(thread, task);
}

Task* finish_counted(Thread& thread, Task& task) {
  if (!body_completes(task)) return nullptr;
  Family& family = *task.siblings;
  Scope& scope = *task.scope;
  Task* next = nullptr;
  if (task.node != nullptr) {
    const SharedQueue& urgent = thread.member->team->shared_queue;
    family.graph()->finish(*task.node, [&](Task& ready) {
      if (next == nullptr && !ready.traits.background && ready.priority == 0 && urgent.size() == 0) {
        next = &ready;
      } else {
        make_ready(thread, ready);
      }
    });
  }
  free_task(thread, task);
  thread.ledger.remove_task(thread, scope, family);
  return next;
}

Task* finish_elsewhere(Thread& thread, Task& task) {
  if (!body_completes(task)) return nullptr;
  Task* next = nullptr;
  complete_elsewhere(thread, task, [&](Task& ready) {
    if (next == nullptr && ready.traits.background) {
      next = &ready;
    } else {
      hand_to_team(ready);
    }
  });
  return next;
}

void fulfil_event(Thread& thread, Task& task) {
  events::emit(&events::Listener::task, events::TaskStep::kFulfilled, task);
  // Pairs with the subtraction in `body_completes`.
  if (task.outstanding.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  count_awaited_event(task, -1);
  complete_elsewhere(thread, task, [](Task& ready) { hand_to_team(ready); });
}

}  // namespace heddle::core
