#include "sync/waiter.hpp"

#include <algorithm>
#include <mutex>

namespace heddle::sync {

void WaitList::add(Entry& entry, End end) {
  const std::lock_guard lock(mutex_);
  Entry* front = front_.load(std::memory_order_relaxed);
  Entry* back = front != nullptr ? static_cast<Entry*>(front->previous) : &entry;
  Entry* next = front != nullptr ? front : &entry;
  entry.next = next;
  entry.previous = back;
  back->next = &entry;
  next->previous = &entry;
  size_ = size_ + 1;
  if (front == nullptr || end == End::kFront) front_.store(&entry, std::memory_order_relaxed);
}

void WaitList::unlink(Entry& entry) {
  Entry* next = entry.next;
  Entry* previous = entry.previous;
  previous->next = next;
  next->previous = previous;
  entry.next = nullptr;
  size_ = size_ - 1;
  if (front_.load(std::memory_order_relaxed) == &entry) {
    front_.store(next != &entry ? next : nullptr, std::memory_order_relaxed);
  }
}

void WaitList::remove(Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (entry.next != nullptr) unlink(entry);
}

// The system calls happen outside the lock, which each woken thread takes at once.
void WaitList::wake(std::uint32_t count) {
  for (std::uint32_t left = ~0U; count > 0 && left > 0; --left) {
    Waiter* waiter = nullptr;
    {
      const std::lock_guard lock(mutex_);
      // Those who enlist from now on see the event for themselves, and must not keep this loop going.
      left = std::min<std::uint32_t>(left, size_);
      if (left == 0) return;
      Entry* entry = front_.load(std::memory_order_relaxed);
      waiter = entry->waiter;
      unlink(*entry);
    }
    if (waiter->wake()) --count;
  }
}

void Waiter::sleep_unless(FunctionRef<bool()> ready, Lists lists, std::uint64_t timeout_ns) {
  WaitList::Entry for_event{this, nullptr, nullptr};
  WaitList::Entry for_work{this, nullptr, nullptr};
  state_.store(kAsleep, std::memory_order_relaxed);
  if (lists.event != nullptr) lists.event->add(for_event, WaitList::End::kBack);
  if (lists.work != nullptr) lists.work->add(for_work, lists.work_end);
  full_fence();  // Pairs with the loads in `wake` and `WaitList::occupied`.
  if (!ready()) {
    if (timeout_ns == kForever) {
      futex_wait(state_, kAsleep);
    } else {
      futex_wait_for(state_, kAsleep, timeout_ns);
    }
  }
  // Acquire: pairs with the release in `wake_sleeper`.
  state_.exchange(kAwake, std::memory_order_acquire);
  if (lists.work != nullptr) lists.work->remove(for_work);
  if (lists.event != nullptr) lists.event->remove(for_event);
}

bool Waiter::wake_sleeper() {
  // Release: pairs with the acquire in `sleep_unless`.
  if (state_.exchange(kAwake, std::memory_order_release) != kAsleep) return false;
  futex_wake_one(state_);
  return true;
}

}  // namespace heddle::sync
