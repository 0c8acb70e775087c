#include "core/depend/graph.hpp"

#include <algorithm>
#include <mutex>
#include <span>

#include "core/task/task.hpp"

namespace heddle::core {
namespace {

// Keeps a node blocked while the parent adds its edges, which then need no atomic update each.
constexpr std::uint32_t kSurplus = 1U << 31;

DependenceNode::Extras& extras_of(DependenceNode& node) {
  if (node.extras == nullptr) node.extras = std::make_unique<DependenceNode::Extras>();
  return *node.extras;
}

bool names_all_memory(Dependences dependences) {
  return std::ranges::contains(dependences, DependenceKind::kAllMemory, &Dependence::kind);
}

}  // namespace

DependenceNode& DependenceGraph::begin_node(Task* task) {
  DependenceNode& node = nodes_.take();
  node.task = task;
  node.blockers.store(kSurplus, std::memory_order_relaxed);
  return node;
}

bool DependenceGraph::end_node(DependenceNode& node) {
  if (node.edge_count == 0) return true;
  const std::uint32_t surplus = kSurplus - node.edge_count;
  // Releases the node and its task, and acquires the predecessors' writes: pairs with the subtraction in `close`.
  return node.blockers.fetch_sub(surplus, std::memory_order_acq_rel) == surplus;
}

HEDDLE_INLINE void DependenceGraph::follow(DependenceNode& node, Ref predecessor) {
  DependenceNode* earlier = nodes_.unfinished(predecessor);
  if (earlier == nullptr || earlier == &node) return;
  DependenceNode::Edge& edge =
      node.edge_count < node.edges.size() ? node.edges[node.edge_count] : extras_of(node).edges.emplace_front();
  edge.successor = &node;
  // Releases the edge, or on failure acquires the finished task's writes: pairs with the exchange in `close`.
  // Nobody else adds edges, so only a closed list makes it fail.
  edge.next = earlier->successors.load(std::memory_order_acquire);
  DependenceNode::Edge* expected = edge.next;
  if (expected != DependenceNode::closed() &&
      earlier->successors.compare_exchange_strong(expected, &edge, std::memory_order_acq_rel)) {
    ++node.edge_count;
    if (events::attached()) tell_of_edge(node, predecessor);
  }
}

std::unique_lock<sync::Mutex> DependenceGraph::hold_for_tool() {
  return events::attached() ? std::unique_lock(tool_mutex_) : std::unique_lock<sync::Mutex>();
}

// A tool knows nothing of meeting points, so it hears of the tasks behind them.
void DependenceGraph::tell_of_edge(DependenceNode& node, Ref predecessor) {
  if (node.task == nullptr && node.extras != nullptr && !node.extras->met.empty()) return;
  for (std::vector<Ref> behind{predecessor}; !behind.empty();) {
    const DependenceNode* earlier = nodes_.unfinished(behind.back());
    behind.pop_back();
    if (earlier == nullptr) continue;
    if (earlier->task != nullptr) {
      events::emit(&events::Listener::task_blocked, *earlier->task, *newcomer_);
    } else if (earlier->extras != nullptr) {
      behind.insert(behind.end(), earlier->extras->met.begin(), earlier->extras->met.end());
    }
  }
}

HEDDLE_INLINE void DependenceGraph::follow_group(DependenceNode& node, const AddressHistory& history) {
  for (const Ref member : std::span(history.group).first(history.group_size)) follow(node, member);
}

// Every unfinished task is in some latest group, or comes before one that is.
void DependenceGraph::follow_everything(DependenceNode& node) {
  follow(node, all_memory_);
  for (const AddressHistory& history : table_.all()) follow_group(node, history);
}

HEDDLE_INLINE AddressHistory& DependenceGraph::history_of(const void* address) {
  AddressHistory& history = table_.find_or_add(address, nodes_);
  if (history.group_size == 0) history.group[history.group_size++] = all_memory_;
  return history;
}

// One node that stands for the whole group, so that two large groups need edges by their sum and not their product.
DependenceGraph::Ref DependenceGraph::merge_group(const AddressHistory& history) {
  Ref only;
  int unfinished = 0;
  for (const Ref member : std::span(history.group).first(history.group_size)) {
    if (nodes_.unfinished(member) == nullptr) continue;
    only = member;
    ++unfinished;
  }
  if (unfinished <= 1) return only;
  DependenceNode& meeting = begin_node(nullptr);
  if (events::attached())
    extras_of(meeting).met.assign(history.group.begin(), history.group.begin() + history.group_size);
  follow_group(meeting, history);
  if (end_node(meeting)) meeting.successors.store(DependenceNode::closed(), std::memory_order_relaxed);
  return NodePool::ref_to(meeting);
}

HEDDLE_INLINE void DependenceGraph::enter(DependenceNode& node, Dependence dependence) {
  AddressHistory& history = history_of(dependence.address);
  const Ref self = NodePool::ref_to(node);
  DependenceKind kind = dependence.kind;
  if (history.group[history.group_size - 1] == self) [[unlikely]] {
    // The task names the address twice. Two different kinds together exclude everything else.
    if (kind == history.kind) return;
    kind = DependenceKind::kOut;
  }
  if (kind == DependenceKind::kOut) {
    follow_group(node, history);
    history.group_size = 0;
  } else {
    if (kind != history.kind) {
      history.before = history.group_size == 1 ? history.group[0] : merge_group(history);
      history.group_size = 0;
    } else if (history.group_size == history.group.size()) {
      history.group[0] = merge_group(history);
      history.group_size = 1;
    }
    follow(node, history.before);
    if (kind == DependenceKind::kMutexInoutSet) extras_of(node).exclusive.push_back(dependence.address);
  }
  history.kind = kind;
  history.group[history.group_size++] = self;
}

bool DependenceGraph::add(Task& task, Dependences dependences) {
  const auto lock = hold_for_tool();
  newcomer_ = &task;
  DependenceNode& node = begin_node(&task);
  task.node = &node;
  if (names_all_memory(dependences)) [[unlikely]] {
    follow_everything(node);
    table_.take_all();
    all_memory_ = NodePool::ref_to(node);
  } else {
    for (const Dependence& dependence : dependences) enter(node, dependence);
  }
  return end_node(node) && claim_addresses(node);
}

const DependenceNode& DependenceGraph::add_wait(events::Subject& waiter, Dependences dependences) {
  const auto lock = hold_for_tool();
  newcomer_ = &waiter;
  DependenceNode& node = begin_node(nullptr);
  if (names_all_memory(dependences)) {
    follow_everything(node);
  } else {
    for (const auto& [address, kind] : dependences) {
      const AddressHistory& history = history_of(address);
      if (kind == history.kind && (kind == DependenceKind::kIn || kind == DependenceKind::kInoutSet)) {
        follow(node, history.before);
      } else {
        follow_group(node, history);
      }
    }
  }
  if (end_node(node)) node.successors.store(DependenceNode::closed(), std::memory_order_relaxed);
  return node;
}

void DependenceGraph::finish(DependenceNode& node, OnReady on_ready) {
  const auto lock = hold_for_tool();
  if (node.extras != nullptr && !node.extras->exclusive.empty()) [[unlikely]]
    release_addresses(node, on_ready);
  close(node, on_ready);
}

// Meeting points finish as soon as nothing blocks them. A line of them can be long, so this does not recurse.
void DependenceGraph::close(DependenceNode& first, OnReady on_ready) {
  std::vector<DependenceNode*> meetings;
  DependenceNode* node = &first;
  for (bool is_meeting = false;; is_meeting = true) {
    // Releases the task's writes to `is_finished` and `follow`, and acquires the edges from `follow`.
    // Sequentially consistent for the wake-up.
    DependenceNode::Edge* edge = node->successors.exchange(DependenceNode::closed(), std::memory_order_seq_cst);
    if (is_meeting && edge == nullptr) parent_.wake();
    while (edge != nullptr) {
      DependenceNode& successor = *edge->successor;
      edge = edge->next;
      // Pairs with the other predecessors' subtractions, and with `end_node`.
      if (successor.blockers.fetch_sub(1, std::memory_order_acq_rel) != 1) continue;
      if (successor.task == nullptr) {
        meetings.push_back(&successor);
      } else if (claim_addresses(successor)) {
        on_ready(*successor.task);
      }
    }
    if (meetings.empty()) return;
    node = meetings.back();
    meetings.pop_back();
  }
}

HEDDLE_INLINE bool DependenceGraph::claim_addresses(DependenceNode& node) {
  if (node.extras == nullptr || node.extras->exclusive.empty()) [[likely]]
    return true;
  const std::lock_guard lock(claims_mutex_);
  return claim_addresses_locked(node);
}

// All or none, so two tasks never hold what the other needs.
bool DependenceGraph::claim_addresses_locked(DependenceNode& node) {
  for (const void* address : node.extras->exclusive) {
    if (const auto claim = claims_.find(address); claim != claims_.end() && claim->second.is_held) {
      claim->second.waiting.push(node);
      return false;
    }
  }
  for (const void* address : node.extras->exclusive) claims_[address].is_held = true;
  return true;
}

void DependenceGraph::release_addresses(const DependenceNode& node, OnReady on_ready) {
  Claimants ready;
  {
    const std::lock_guard lock(claims_mutex_);
    for (const void* address : node.extras->exclusive) {
      const auto entry = claims_.find(address);
      auto& [is_held, waiting] = entry->second;
      for (is_held = false; !is_held && !waiting.empty();) {
        if (DependenceNode& next = *waiting.take(); claim_addresses_locked(next)) ready.push(next);
      }
      if (!is_held) claims_.erase(entry);
    }
  }
  while (const DependenceNode* next = ready.take()) on_ready(*next->task);
}

}  // namespace heddle::core
