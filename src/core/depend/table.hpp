#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "core/depend/dependence.hpp"
#include "core/depend/node.hpp"

namespace heddle::core {

/// The latest tasks that named one address: a group that may run together, and the one node that they all follow.
struct AddressHistory {
  const void* address = nullptr;
  NodePool::Ref before;
  std::array<NodePool::Ref, 3> group;
  std::uint8_t group_size = 0;
  DependenceKind kind = DependenceKind::kOut;
  bool in_use = false;
};

/// A hash table of histories that forgets those whose tasks have all finished, so its size follows the unfinished
/// tasks. Only the parent uses it.
class HistoryTable {
 public:
  /// A new history has an empty group. The reference lasts until the next call.
  HEDDLE_INLINE AddressHistory& find_or_add(const void* address, NodePool& nodes) {
    if (used_ * 2 >= slots_.size()) [[unlikely]]
      rebuild(nodes);
    AddressHistory& history = slot_for(address);
    if (!history.in_use) {
      history = {.address = address, .in_use = true};
      ++used_;
    }
    return history;
  }

  /// Leaves the table empty. Slots that are not in use have empty groups.
  std::vector<AddressHistory> take_all() {
    used_ = 0;
    return std::move(slots_);
  }
  const std::vector<AddressHistory>& all() const { return slots_; }

 private:
  HEDDLE_INLINE AddressHistory& slot_for(const void* address) {
    std::size_t slot = scatter(reinterpret_cast<std::uintptr_t>(address)) >> shift_;
    while (slots_[slot].in_use && slots_[slot].address != address) slot = (slot + 1) & (slots_.size() - 1);
    return slots_[slot];
  }

  void rebuild(NodePool& nodes);

  std::vector<AddressHistory> slots_;
  std::size_t used_ = 0;
  int shift_ = 0;
};

}  // namespace heddle::core
