#include "sync/read_mostly_lock.hpp"

#include <bit>

#include "sync/spinner.hpp"

namespace heddle::sync {

void ReadMostlyLock::lock() {
  writer_.lock();
  writing_.store(true, std::memory_order_seq_cst);
  for (std::uint64_t used = used_slots_.load(std::memory_order_seq_cst); used != 0; used &= used - 1) {
    const Count& readers = slots_[std::countr_zero(used)].readers;
    SpinHistory history;
    Spinner spinner(history);
    // Also acquires: pairs with the release in `~Reader`.
    while (readers.load(std::memory_order_seq_cst) != 0) {
      if (!spinner.pause()) yield_processor();
    }
  }
}

void ReadMostlyLock::unlock() {
  // Release: pairs with the load in `Reader`.
  writing_.store(false, std::memory_order_release);
  writer_.unlock();
}

void ReadMostlyLock::queue_behind_writer(Count& readers) {
  // Relaxed: nothing was read yet, and the mutex orders the second announcement before the next writer.
  readers.fetch_sub(1, std::memory_order_relaxed);
  writer_.lock();
  readers.fetch_add(1, std::memory_order_relaxed);
  writer_.unlock();
}

}  // namespace heddle::sync
