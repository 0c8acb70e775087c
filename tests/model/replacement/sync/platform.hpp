// Stands in for src/sync/platform.hpp, so that the real protocols run under the model checker.
#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>

#include "model/checker.hpp"

namespace heddle::sync {

using model::Site;

template <typename T>
class Atomic {
 public:
  Atomic(T initial = T{}) : cell_{to_bits(initial)} {}
  Atomic(const Atomic&) = delete;

  T load(std::memory_order order, Site site = Site()) const { return from_bits(model::load(cell_, order, site)); }
  void store(T value, std::memory_order order, Site site = Site()) { model::store(cell_, to_bits(value), order, site); }

  T exchange(T value, std::memory_order order, Site site = Site()) {
    return modify([value](T) { return value; }, order, site);
  }
  T fetch_add(T amount, std::memory_order order, Site site = Site()) {
    return modify([amount](T old) { return old + amount; }, order, site);
  }
  T fetch_sub(T amount, std::memory_order order, Site site = Site()) {
    return modify([amount](T old) { return old - amount; }, order, site);
  }
  T fetch_or(T bits, std::memory_order order, Site site = Site()) {
    return modify([bits](T old) { return old | bits; }, order, site);
  }
  bool compare_exchange_weak(T& expected, T desired, std::memory_order success,
                             std::memory_order failure = std::memory_order_relaxed, Site site = Site()) {
    return compare_exchange_strong(expected, desired, success, failure, site);
  }
  bool compare_exchange_strong(T& expected, T desired, std::memory_order success,
                               std::memory_order failure = std::memory_order_relaxed, Site site = Site()) {
    const std::uint64_t wanted = to_bits(expected);
    expected = from_bits(model::compare_exchange(cell_, wanted, to_bits(desired), success, failure, site));
    return to_bits(expected) == wanted;
  }

  model::Cell& cell() const { return cell_; }

 private:
  static std::uint64_t to_bits(T value) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<std::uint64_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }
  static T from_bits(std::uint64_t bits) {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(bits);
    } else {
      return static_cast<T>(bits);
    }
  }

  template <typename Change>
  T modify(Change change, std::memory_order order, Site site) {
    return from_bits(
        model::modify(cell_, [&](std::uint64_t old) { return to_bits(change(from_bits(old))); }, order, site));
  }

  mutable model::Cell cell_;
};

/// Its birth and its end count as writes, so freeing it while another thread may use it is a race too.
template <typename T>
class Plain {
 public:
  Plain(T value = T{}) : value_(value) { model::note_write(log_); }
  Plain(const Plain& other) : Plain(static_cast<T>(other)) {}
  ~Plain() { model::note_write(log_); }

  Plain& operator=(T value) {
    model::note_write(log_);
    value_ = value;
    return *this;
  }
  Plain& operator=(const Plain& other) {  // NOLINT(bugprone-unhandled-self-assignment): it reads, then writes.
    *this = static_cast<T>(other);
    return *this;
  }
  operator T() const {
    model::note_read(log_);
    return value_;
  }

 private:
  T value_;
  mutable model::AccessLog log_;
};

using FutexWord = Atomic<std::uint32_t>;

inline void futex_wait(const FutexWord& word, std::uint32_t expected, Site site = Site()) {
  model::sleep_while(word.cell(), expected, site);
}
inline void futex_wait_for(const FutexWord&, std::uint32_t, std::uint64_t) { model::yield(); }
inline void futex_wake_one(const FutexWord& word, Site site = Site()) { model::wake(word.cell(), 1, site); }
inline void futex_wake_all(const FutexWord& word, Site site = Site()) {
  model::wake(word.cell(), model::kMostThreads, site);
}

inline std::uint64_t now_ns() { return model::tick(); }
inline void relax_processor() { model::yield(); }
inline void yield_processor() { model::yield(); }
inline void full_fence(Site site = Site()) { model::fence(site); }

}  // namespace heddle::sync
