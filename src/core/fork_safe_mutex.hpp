#pragma once

#include "core/fork_safety.hpp"
#include "sync/mutex.hpp"
#include "sync/once.hpp"

namespace heddle::core {

/// A global mutex that `fork` holds from its first use on. See `hold_across_fork`.
class ForkSafeMutex {
 public:
  void lock() {
    registered_.call([this] { hold_across_fork(mutex_); });
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }

 private:
  sync::Once registered_;
  sync::Mutex mutex_;
};

}  // namespace heddle::core
