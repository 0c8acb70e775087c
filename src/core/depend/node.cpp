#include "core/depend/node.hpp"

#include "os/processor.hpp"

namespace heddle::core {

// A cursor sweeps the pool for finished nodes, which are mostly the oldest.
DependenceNode& NodePool::take() {
  while (true) {
    if (cursor_ == size_) [[unlikely]]
      end_sweep();
    if (cursor_ / kNodesInBlock == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
    DependenceNode& node = at(cursor_);
    const std::uint32_t index = cursor_++;
    // Another thread probably finished the next few, and so has their lines.
    constexpr std::uint32_t kLookAhead = 4;
    if ((index + kLookAhead) / kNodesInBlock < blocks_.size()) os::prefetch_for_write(&at(index + kLookAhead));
    if (!node.is_finished()) {
      ++passed_over_;
      continue;
    }
    node.successors.store(nullptr, std::memory_order_relaxed);
    node.edge_count = 0;
    node.index = index;
    node.use = node.use == UINT32_MAX ? 1 : node.use + 1;
    if (node.extras != nullptr) node.extras->clear();
    return node;
  }
}

// Growing only when half the nodes are in use keeps both the pool and the sweeping in proportion.
void NodePool::end_sweep() {
  if (passed_over_ * 2 >= size_) {
    size_ += size_ / 2 + kNodesInBlock;
  } else {
    cursor_ = passed_over_ = 0;
  }
}

}  // namespace heddle::core
