#pragma once

#include <cstdint>

#include "base/compiler.hpp"
#include "core/task/family.hpp"
#include "core/task/scope.hpp"

namespace heddle::core {

/// What one thread owes to shared task counters. Tasks come in runs from one scope and one family, so the thread
/// pays once for a run, and no counter is written by every thread for every task.
///
/// Invariant: what is unpaid delays nobody. While the thread runs the program's code, the ledger holds only the scope
/// and the family of the running task, which that task keeps incomplete anyway. While it is idle, it holds nothing.
class Ledger {
 public:
  HEDDLE_INLINE void add_task(Scope& scope) {
    focus_on(scope);
    if (credits_ == 0) [[unlikely]] {
      // The running task keeps the scope open, so this needs no ordering.
      scope.count.fetch_add(kCreditsAtOnce, std::memory_order_relaxed);
      credits_ = kCreditsAtOnce;
    }
    --credits_;
  }

  HEDDLE_INLINE void remove_task(Thread& thread, Scope& scope, Family& family) {
    if (family.is_open_on(thread)) {
      family.remove_child();
    } else {
      focus_on(thread, &family);
      // A parent that is held back by its quota wants to see progress.
      if (++completed_ == kMostUnreported) focus_on(thread, nullptr);
    }
    focus_on(scope);
    ++credits_;
  }

  /// For the thread that waits for the scope.
  bool is_complete(const Scope& scope) const {
    // Acquire: pairs with `Scope::subtract`.
    return scope.count.load(std::memory_order_acquire) == (scope_ == &scope ? credits_ : 0);
  }

  /// Pays for all but these two, before the thread turns to a task that belongs to them.
  HEDDLE_INLINE void settle_except(Thread& thread, Scope& scope, Family* family) {
    focus_on(thread, family);
    focus_on(scope);
  }

  HEDDLE_INLINE void settle(Thread& thread) {
    focus_on(thread, nullptr);
    return_credits();
  }

 private:
  static constexpr std::int64_t kCreditsAtOnce = 1 << 16;
  static constexpr std::int64_t kMostUnreported = 64;

  HEDDLE_INLINE void return_credits() {
    if (credits_ != 0) scope_->subtract(credits_);
    credits_ = 0;
  }

  HEDDLE_INLINE void focus_on(Scope& scope) {
    if (scope_ == &scope) [[likely]]
      return;
    return_credits();
    scope_ = &scope;
  }

  HEDDLE_INLINE void focus_on(Thread& thread, Family* family) {
    if (completed_ != 0 && family_ != family) {
      family_->remove_children(thread, completed_);
      completed_ = 0;
    }
    family_ = family;
  }

  Scope* scope_ = nullptr;
  std::int64_t credits_ = 0;
  Family* family_ = nullptr;
  std::int64_t completed_ = 0;
};

}  // namespace heddle::core
