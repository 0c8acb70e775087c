#pragma once

#include <map>

#include "device/isolated/channel.hpp"

namespace heddle::helper {

/// Opens and closes the arena's pages to kernels.
///
/// Pages with aliases are always open, at just one place, and a change moves their page tables, which for a large block
/// is far quicker than rewriting them. Those that no block has are at an alias that no block gets.
class Gates {
 public:
  explicit Gates(const device::isolated::Arena& arena);

  // These two are false if the process has too many mappings.

  bool change(const device::isolated::AccessChange& change);
  /// Before a kernel runs. Until then, pages that are to close wait for a new block to move to.
  bool settle();

 private:
  bool park(device::isolated::Pages pages) const;

  const device::isolated::Arena& arena_;
  /// By the offset of their end, which a slot's blocks share.
  std::map<std::size_t, device::isolated::Pages> closing_;
};

}  // namespace heddle::helper
