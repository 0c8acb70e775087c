#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <vector>

#include "base/compiler.hpp"

namespace heddle::core {

struct Task;

/// Names one use of one node. It stays safe to look at after the node has been reused.
struct NodeRef {
  std::uint32_t index = 0;
  std::uint32_t use = 0;  ///< Zero names nothing.

  bool operator==(const NodeRef&) const = default;
};

/// A task in its siblings' dependence graph, or with no task a point where edges meet.
///
/// Invariant: a node is finished once `successors` is `closed()`, and the thread that closes it never touches it
/// again. So the parent may reuse it from then on, and needs no count of references. An edge is stored in the node
/// that it leads to, which cannot finish before the edge has been followed.
struct alignas(kCacheLine) DependenceNode {
  struct Edge {
    Edge* next;
    DependenceNode* successor;
  };
  struct Extras {
    std::forward_list<Edge> edges;
    /// The addresses that the task must have to itself while it runs.
    std::vector<const void*> exclusive;
    /// For a tool, at a meeting point: what meets here.
    std::vector<NodeRef> met;

    void clear() {
      edges.clear();
      exclusive.clear();
      met.clear();
    }
  };

  static Edge* closed() { return reinterpret_cast<Edge*>(alignof(Edge)); }

  // Acquires the task's writes: pairs with the exchange in `DependenceGraph::close`.
  bool is_finished() const { return successors.load(std::memory_order_acquire) == closed(); }

  std::atomic<Edge*> successors{closed()};
  /// Its unfinished predecessors, and a surplus while the parent is still adding to them.
  std::atomic<std::uint32_t> blockers{0};
  // Only the parent uses these three.
  std::uint32_t edge_count = 0;
  std::uint32_t index = 0;
  std::uint32_t use = 0;
  Task* task = nullptr;
  std::unique_ptr<Extras> extras;  ///< Kept from use to use.
  DependenceNode* next_claimant = nullptr;
  std::array<Edge, 5> edges;
};

/// The nodes of one graph. Only the parent uses it.
class NodePool {
 public:
  using Ref = NodeRef;

  static Ref ref_to(const DependenceNode& node) { return {node.index, node.use}; }

  /// Null if that use has finished.
  DependenceNode* unfinished(Ref ref) {
    if (ref.use == 0) return nullptr;
    DependenceNode& node = at(ref.index);
    return node.use == ref.use && !node.is_finished() ? &node : nullptr;
  }

  /// An unfinished node with no edges.
  DependenceNode& take();

 private:
  static constexpr std::uint32_t kNodesInBlock = 8;
  using Block = std::array<DependenceNode, kNodesInBlock>;

  DependenceNode& at(std::uint32_t index) { return (*blocks_[index / kNodesInBlock])[index % kNodesInBlock]; }
  void end_sweep();

  std::vector<std::unique_ptr<Block>> blocks_;
  std::uint32_t size_ = 0;
  std::uint32_t cursor_ = 0;
  std::uint32_t passed_over_ = 0;
};

}  // namespace heddle::core
