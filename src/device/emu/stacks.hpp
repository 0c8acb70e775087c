#pragma once

#include <cstddef>
#include <vector>

#include "device/emu/kernel_abi.hpp"

namespace heddle::device::emu {

/// Stacks for the GPU threads of one team, each known by its `Registers::stack_limit`. Only touched pages take memory.
///
/// Guard pages would use up the process's mappings on a large machine, so compiled functions compare with the limit
/// instead. They do so after making their frame, and below the limit is room for one frame and a call into libc.
class Stacks {
 public:
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks();

  /// Null when the process has no address space left.
  std::byte* take() {
    if (free_.empty()) return map_another();
    std::byte* const limit = free_.back();
    free_.pop_back();
    return limit;
  }

  void give_back(std::byte* limit) { free_.push_back(limit); }

  /// Abandons whatever was running on them.
  void give_back_all();

  bool contain(std::uintptr_t address) const;

  static std::byte* top(std::byte* limit) { return limit + kMaxStackBytes; }

 private:
  std::byte* map_another();
  std::byte* limit_of(std::size_t index) const;

  std::vector<std::byte*> mappings_;
  std::vector<std::byte*> free_;
  std::uintptr_t lowest_ = UINTPTR_MAX;
};

}  // namespace heddle::device::emu
