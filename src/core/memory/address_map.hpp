#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "core/fork_safe_mutex.hpp"

namespace heddle::core {

/// A global that remembers something about addresses. While it is empty a look-up costs one load.
template <typename Value>
class AddressMap {
 public:
  void insert(const void* address, const Value& value) {
    const std::lock_guard lock(mutex_);
    if (entries_ == nullptr) entries_ = new std::map<const void*, Value>;
    entries_->insert_or_assign(address, value);
    empty_.store(false, std::memory_order_relaxed);
  }

  /// Removes the entry for `address`, if there is one.
  std::optional<Value> take(const void* address) {
    // Relaxed: whatever handed the address to this thread also ordered its `insert` before this.
    if (empty_.load(std::memory_order_relaxed)) return std::nullopt;
    const std::lock_guard lock(mutex_);
    const auto entry = entries_->extract(address);
    empty_.store(entries_->empty(), std::memory_order_relaxed);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

 private:
  ForkSafeMutex mutex_;
  std::map<const void*, Value>* entries_ = nullptr;
  std::atomic<bool> empty_{true};
};

}  // namespace heddle::core
