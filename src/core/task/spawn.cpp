#include "core/task/spawn.hpp"

#include "core/depend/graph.hpp"
#include "core/task/scheduler.hpp"
#include "core/task/throttle.hpp"

namespace heddle::core {
namespace {

HEDDLE_INLINE void enrol(Thread& thread, Task& task, Family& family) {
  const Task& creator = *thread.task;
  task.own_controls = *creator.controls;
  task.controls = &task.own_controls;
  task.siblings = &family;
  task.scope = creator.scope;
  task.traits.final |= creator.traits.final;
  task.node = nullptr;
  thread.ledger.add_task(*task.scope);
}

// Makes the task a child that its creator, its siblings and its scope wait for. True if it may run now.
HEDDLE_INLINE bool count(Thread& thread, Task& task, Dependences dependences, CodeAddress caller) {
  Family*& children = thread.task->children;
  if (children == nullptr) children = &Family::open(thread);
  Family& family = *children;
  family.add_child();
  if (dependences.empty() || task.traits.detached || task.traits.background)
    family.order() = Family::Order::kAlwaysDeferred;
  enrol(thread, task, family);
  events::emit(&events::Listener::task_created, task, dependences, caller);
  return dependences.empty() || family.open_graph().add(task, dependences);
}

// In a team of one, the order in which tasks are made satisfies all their dependences. So once plenty have been
// deferred, those are finished, and later ones need no graph. That is not done if a child may wait for an event, or has
// no dependences to say what it waits for.
bool dependent_task_prefers_at_once(Thread& thread, const Task& task) {
  Family* family = thread.task->children;
  const bool has_graph = family != nullptr && family->graph() != nullptr;
  if (has_graph && thread.member->team_size() == 1 && thread.task->traits.implicit &&
      family->order() != Family::Order::kAlwaysDeferred) {
    if (family->incomplete() >= DeferralPacing::kPlenty) {
      sync::Spinner spinner(thread.waiter.history());
      run_any_tasks_until(thread, [family] { return family->incomplete() == 0; }, nullptr, spinner);
      family->order() = Family::Order::kAsMade;
    }
    if (family->order() == Family::Order::kAsMade && family->incomplete() == 0) return true;
  }
  return (!has_graph || family->incomplete() == 0) && prefers_at_once(thread, task.priority);
}

// Each member has its own copy of a task reduction's variables, and a background thread is no member.
bool is_in_task_reduction(const Scope* scope) {
  while (scope != nullptr && scope->reductions == nullptr) scope = scope->outer;
  return scope != nullptr;
}

}  // namespace

void catch_up(Thread& thread) {
  if (!thread.task->traits.implicit) return;
  const Member& member = *thread.member;
  while ((member.deque.may_have_items() || member.team->shared_queue.size() != 0) && run_one_descendant(thread)) {
  }
}

void defer(Thread& thread, Task& task, Dependences dependences, CodeAddress caller) {
  if (task.traits.background && is_in_task_reduction(thread.task->scope)) [[unlikely]]
    task.traits.background = false;
  if (count(thread, task, dependences, caller)) make_ready(thread, task);
  if (thread.member->runs_tasks_eagerly) [[unlikely]]
    catch_up(thread);
  if (Family& family = *thread.task->children; family.may_exceed_quota()) [[unlikely]]
    throttle(thread, family);
}

void defer_as_sibling(Thread& thread, Task& task) {
  Family& family = *thread.task->siblings;
  family.add_sibling();
  enrol(thread, task, family);
  make_ready(thread, task);
}

void submit(Thread& thread, Task& task, Dependences dependences, CodeAddress caller) {
  const Task& creator = *thread.task;
  if (task.traits.undeferred || creator.traits.final) {
    await_dependences(thread, dependences, caller);
    if (task.traits.detached) count_detached(thread, task, dependences, caller);
  } else if (task.traits.detached || task.traits.background ||
             !(dependences.empty() ? prefers_at_once(thread, task.priority)
                                   : dependent_task_prefers_at_once(thread, task))) {
    return defer(thread, task, dependences, caller);
  }
  begin_undeferred(thread, task, caller, dependences);
  call_entry(thread, task.entry, task.payload());
  end_undeferred(thread, task);
}

void submit_empty_task(Thread& thread, Dependences dependences, CodeAddress caller) {
  submit(thread, allocate_task(thread, [](void*) {}, {.mergeable = true}, 0, 1), dependences, caller);
}

void count_detached(Thread& thread, Task& task, Dependences dependences, CodeAddress caller) {
  count(thread, task, dependences, caller);
}

void begin_undeferred(Thread& thread, Task& task, CodeAddress caller, Dependences dependences) {
  if (!task.traits.detached) [[likely]]
    return begin_at_once(thread, task, caller, dependences);
  if (task.siblings == nullptr) count_detached(thread, task, {}, caller);
  task.depth = thread.task->depth;
  enter_task(thread, task);
}

void end_undeferred(Thread& thread, Task& task) {
  if (!task.traits.detached) [[likely]] {
    end_at_once(thread, task);
    return free_task(thread, task);
  }
  leave_task(thread, task);
  // The creator has made no sibling since, so this releases nothing.
  finish_counted(thread, task);
}

}  // namespace heddle::core
