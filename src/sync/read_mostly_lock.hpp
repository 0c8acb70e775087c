#pragma once

#include <pthread.h>

#include <array>
#include <cstdint>

#include "base/compiler.hpp"
#include "base/math.hpp"
#include "sync/mutex.hpp"
#include "sync/platform.hpp"

namespace heddle::sync {

/// A reader-writer lock whose readers count themselves on lines of their own, so that they do not slow each other.
/// Readers must be brief and must not nest: a writer waits for them without sleeping.
///
/// Invariant: a reader announces itself and then looks for a writer, and a writer does the reverse, all sequentially
/// consistent. So at least one sees the other, and then it is the reader who steps back.
class ReadMostlyLock {
  using Count = Atomic<std::uint32_t>;

 public:
  /// Holds the lock for reading while it lives.
  class Reader {
   public:
    HEDDLE_INLINE explicit Reader(ReadMostlyLock& lock) : readers_(lock.own_slot()) {
      readers_.fetch_add(1, std::memory_order_seq_cst);
      // Also acquires: pairs with the release in `unlock`.
      if (lock.writing_.load(std::memory_order_seq_cst)) [[unlikely]]
        lock.queue_behind_writer(readers_);
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    // Release: pairs with the load in `lock`.
    HEDDLE_INLINE ~Reader() { readers_.fetch_sub(1, std::memory_order_release); }

   private:
    Count& readers_;
  };

  void lock();
  void unlock();

  /// To be held across `fork`. The child then calls `forget_readers`.
  Mutex& writers_mutex() { return writer_; }
  void forget_readers() {
    for (Slot& slot : slots_) slot.readers.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr unsigned kSlotBits = 6;

  struct alignas(kFalseSharingRange) Slot {
    Count readers{0};
  };

  HEDDLE_INLINE Count& own_slot() {
    const std::uint64_t index = scatter(pthread_self()) >> (64 - kSlotBits);
    const std::uint64_t bit = std::uint64_t{1} << index;
    // Part of the reader's announcement: a writer looks only at the slots that were ever used.
    if ((used_slots_.load(std::memory_order_seq_cst) & bit) == 0) [[unlikely]]
      used_slots_.fetch_or(bit, std::memory_order_seq_cst);
    return slots_[index].readers;
  }

  HEDDLE_COLD void queue_behind_writer(Count& readers);

  Mutex writer_;
  Atomic<bool> writing_{false};
  Atomic<std::uint64_t> used_slots_{0};
  std::array<Slot, std::size_t{1} << kSlotBits> slots_;
};

}  // namespace heddle::sync
