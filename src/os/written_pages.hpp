#pragma once

#include <cstddef>
#include <span>

#include "base/function_ref.hpp"
#include "os/file.hpp"

namespace heddle::os {

/// Asks Linux which pages were written, by any thread or system call. A write costs one minor fault for each page and
/// each question, and no signal. It needs Linux 6.7, and leave to call userfaultfd.
class WrittenPages {
 public:
  using Pages = std::span<std::byte>;

  WrittenPages();

  /// For private anonymous memory. False if the system cannot.
  [[nodiscard]] bool watch(Pages pages) const;

  /// Visits, in order, the watched pages that were written since the last call. False if the system did not say, and
  /// then any may have been.
  [[nodiscard]] bool collect(Pages pages, FunctionRef<void(Pages)> visit) const;

 private:
  File faults_;
  File page_map_;
  bool is_supported_ = false;
};

}  // namespace heddle::os
