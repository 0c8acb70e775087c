#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_set>
#include <utility>
#include <vector>

#include "check/hooks.hpp"

namespace heddle::check {

/// The host's pages that instrumented code has written since the last launch. Any thread may add to them.
/// Invariant: a page that is in `recent_` is in `pages_`.
class WrittenPages {
 public:
  using Run = std::pair<std::uintptr_t, std::uintptr_t>;

  void add(std::uintptr_t address, std::size_t size) {
    for (std::uintptr_t page = address >> kPageBits; page <= (address + size - 1) >> kPageBits; ++page) {
      // Relaxed: the program orders its writes before the launch that they are for.
      if (recent(page).load(std::memory_order_relaxed) == page) continue;
      const std::lock_guard guard(mutex_);
      pages_.insert(page);
      recent(page).store(page, std::memory_order_relaxed);
    }
  }

  bool empty() {
    const std::lock_guard guard(mutex_);
    return pages_.empty();
  }

  /// Forgets them, and gives the addresses at which each run of them begins and ends.
  std::vector<Run> take() {
    const std::lock_guard guard(mutex_);
    if (pages_.empty()) return {};
    std::vector<std::uintptr_t> pages(pages_.begin(), pages_.end());
    pages_ = std::unordered_set<std::uintptr_t>();
    std::ranges::sort(pages);
    std::vector<Run> runs;
    for (const std::uintptr_t page : pages) {
      recent(page).store(0, std::memory_order_relaxed);
      if (runs.empty() || runs.back().second != page << kPageBits) runs.emplace_back(page << kPageBits, 0);
      runs.back().second = (page + 1) << kPageBits;
    }
    return runs;
  }

 private:
  std::atomic<std::uintptr_t>& recent(std::uintptr_t page) { return recent_[page % recent_.size()]; }

  std::mutex mutex_;
  std::unordered_set<std::uintptr_t> pages_;
  std::array<std::atomic<std::uintptr_t>, 16384> recent_{};
};

}  // namespace heddle::check
