#include "core/task/wait.hpp"

#include <utility>

#include "core/depend/graph.hpp"
#include "core/reduce/task_reduction.hpp"

namespace heddle::core {
namespace {

constexpr sync::Slabs::SizeClass kScopeClass = sync::Slabs::class_of(sizeof(Scope));

}  // namespace

void await_dependences(Thread& thread, Dependences dependences, CodeAddress caller) {
  if (dependences.empty()) return;
  events::Subject waiter;
  events::emit(&events::Listener::dependence_wait, events::Edge::kBegin, waiter, dependences, caller);
  if (const Family* family = thread.task->children; family != nullptr && family->graph() != nullptr) {
    const DependenceNode& node = family->graph()->add_wait(waiter, dependences);
    run_descendants_until(thread, [&node] { return node.is_finished(); });
  }
  events::emit(&events::Listener::dependence_wait, events::Edge::kEnd, waiter, dependences, caller);
}

Scope& begin_taskgroup(Thread& thread, ScopeOrigin origin, CodeAddress caller) {
  Task& task = *thread.task;
  task.scope = new (thread.slabs.allocate(kScopeClass)) Scope{
      .outer = task.scope, .owner = &task, .waiter = &thread.waiter, .is_taskgroup = origin == ScopeOrigin::kProgram};
  events::emit(&events::Listener::taskgroup, events::Edge::kBegin, caller);
  return *task.scope;
}

void end_taskgroup(Thread& thread, CodeAddress caller) {
  Task& task = *thread.task;
  Scope& scope = *task.scope;
  const auto is_complete = [&] { return thread.ledger.is_complete(scope); };
  {
    const events::WaitSpan span(events::Wait::kTaskgroup, caller);
    if (!is_complete()) run_descendants_until(thread, is_complete);
  }
  thread.ledger.settle(thread);
  if (scope.reductions != nullptr) finish_task_reductions(scope);
  events::emit(&events::Listener::taskgroup, events::Edge::kEnd, caller);
  task.scope = scope.outer;
  thread.slabs.free(&scope, kScopeClass);
}

void complete_outstanding_descendants(Thread& thread, Member& member) {
  Task& task = member.implicit_task;
  // A barrier may stand inside taskgroups.
  for (const Scope* scope = task.scope; scope != nullptr; scope = scope->outer) {
    sync::Spinner spinner(thread.waiter.history());
    run_any_tasks_until(thread, [&] { return thread.ledger.is_complete(*scope); }, nullptr, spinner);
  }
  thread.ledger.settle(thread);
  // The next phase's children get a family of their own.
  if (task.children != nullptr) std::exchange(task.children, nullptr)->close(thread);
}

}  // namespace heddle::core
