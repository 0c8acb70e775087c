#pragma once

#include <cstdint>

#include "base/compiler.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

/// Hands one job at a time to one worker, and hands the news of its end back, all in one cache line.
/// Invariant: the sender owns `job_` while the box is empty, and the worker while it is full.
///
/// Neither side wakes the other: after a `post`, or several, the sender fences and wakes the workers.
template <typename Job>
class alignas(kFalseSharingRange) Mailbox {
 public:
  void post(const Job& job) {
    job_ = job;
    full_.store(true, std::memory_order_release);  // Pairs with the acquire in `is_full`.
  }

  /// Releases the worker's writes to `is_full`. Sequentially consistent for the wake-up that follows.
  void finish() { full_.store(false, std::memory_order_seq_cst); }

  // Acquire: pairs with `post` for the worker, and with `finish` for the sender.
  bool is_full() const { return full_.load(std::memory_order_acquire); }

  const Plain<Job>& job() const { return job_; }

 private:
  Atomic<bool> full_{false};
  Plain<Job> job_{};
};

}  // namespace heddle::sync
