#pragma once

#include <cstddef>

#include "base/small_vector.hpp"
#include "core/depend/dependence.hpp"

namespace heddle::abi {

/// A compiler's list of dependences in the core's form.
class DependenceList {
 public:
  /// `describe(index)` gives each dependence.
  template <typename Describe>
  DependenceList(std::size_t size, Describe&& describe) {
    core::Dependence* items = items_.extend(size);
    for (std::size_t index = 0; index < size; ++index) {
      // Field by field, as GCC stalls when it carries the padding along.
      const auto [address, kind] = describe(index);
      items[index].address = address;
      items[index].kind = kind;
    }
  }

  operator core::Dependences() const { return {items_.data(), items_.size()}; }

 private:
  SmallVector<core::Dependence, 12> items_;
};

}  // namespace heddle::abi
