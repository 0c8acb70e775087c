#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"

namespace heddle::core {

struct Member;

/// One member's hold on zeroed memory that its whole team gets for one construct.
///
/// Invariant: the block itself counts the members that have not left it, and whoever brings that to zero frees it. A
/// workshare only hands it round, as the team may use that slot again while a member is still in the construct.
class SharedBlock {
  struct Header;

 public:
  /// The part of a workshare at which the members find the block.
  class Handover {
   public:
    /// When no more members will come. It leaves the block for those that a cancellation kept away.
    void reset();

   private:
    friend SharedBlock;

    std::atomic<Header*> header_{nullptr};
    std::atomic<std::uint32_t> arrivals_{0};
    std::uint32_t expected_ = 0;
  };

  void* enter(Member& member, std::size_t size, std::size_t alignment = kCacheLine);

  /// Does nothing if the member is not in the block.
  HEDDLE_INLINE void leave() {
    if (header_ != nullptr) [[unlikely]]
      leave_entered();
  }

 private:
  void leave_entered();

  Header* header_ = nullptr;
};

}  // namespace heddle::core
