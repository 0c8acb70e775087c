#pragma once

#include <map>
#include <mutex>

#include "base/function_ref.hpp"
#include "base/linked_queue.hpp"
#include "core/depend/dependence.hpp"
#include "core/depend/node.hpp"
#include "core/depend/table.hpp"
#include "sync/mutex.hpp"
#include "sync/waiter.hpp"

namespace heddle::core {

/// The order among the children of one task. Only the parent adds to it, so finding predecessors takes no lock.
class DependenceGraph {
 public:
  using OnReady = FunctionRef<void(Task&)>;

  explicit DependenceGraph(sync::Waiter& parent) : parent_(parent) {}

  /// For the parent. Sets the task's node. True if it may run now; if not, `finish` hands it out later.
  bool add(Task& task, Dependences dependences);

  /// For the parent: a node that finishes, and wakes it, once a task with these dependences could run alone.
  const DependenceNode& add_wait(events::Subject& waiter, Dependences dependences);

  /// For the thread that completes the node's task.
  void finish(DependenceNode& node, OnReady on_ready);

 private:
  using Ref = NodePool::Ref;
  using Claimants = LinkedQueue<DependenceNode, &DependenceNode::next_claimant>;

  struct Claim {
    bool is_held = false;  ///< False only while it passes to the next task.
    Claimants waiting;
  };

  DependenceNode& begin_node(Task* task);
  /// True if nothing blocks the node.
  static bool end_node(DependenceNode& node);
  void follow(DependenceNode& node, Ref predecessor);
  void follow_group(DependenceNode& node, const AddressHistory& history);
  void follow_everything(DependenceNode& node);
  AddressHistory& history_of(const void* address);
  void enter(DependenceNode& node, Dependence dependence);
  Ref merge_group(const AddressHistory& history);
  void close(DependenceNode& first, OnReady on_ready);

  /// Keeps tasks from finishing while a tool is told who waits for them.
  std::unique_lock<sync::Mutex> hold_for_tool();
  void tell_of_edge(DependenceNode& node, Ref predecessor);

  bool claim_addresses(DependenceNode& node);
  bool claim_addresses_locked(DependenceNode& node);
  void release_addresses(const DependenceNode& node, OnReady on_ready);

  sync::Waiter& parent_;

  alignas(kCacheLine) NodePool nodes_;
  HistoryTable table_;
  /// The latest task that named all memory.
  Ref all_memory_;
  /// For a tool: the task or the wait that is being added.
  events::Subject* newcomer_ = nullptr;
  sync::Mutex tool_mutex_;

  alignas(kCacheLine) sync::Mutex claims_mutex_;
  /// The `mutexinoutset` addresses that a task has claimed, each with the nodes that wait for it.
  std::map<const void*, Claim> claims_;
};

}  // namespace heddle::core
