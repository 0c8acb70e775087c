#pragma once

#include <concepts>

namespace heddle {

/// First in, first out, linked through the items' member `kNext`, so it allocates nothing.
template <typename T, T* T::* kNext>
class LinkedQueue {
 public:
  bool empty() const { return first_ == nullptr; }

  void push(T& item) {
    item.*kNext = nullptr;
    (empty() ? first_ : last_->*kNext) = &item;
    last_ = &item;
  }

  /// Removes the oldest item that is `wanted`. Null if there is none.
  T* take(const std::predicate<const T&> auto& wanted) {
    for (T *before = nullptr, *item = first_; item != nullptr; before = item, item = item->*kNext) {
      if (!wanted(*item)) continue;
      (before == nullptr ? first_ : before->*kNext) = item->*kNext;
      if (item == last_) last_ = before;
      return item;
    }
    return nullptr;
  }

  T* take() {
    return take([](const T&) { return true; });
  }

 private:
  T* first_ = nullptr;
  T* last_ = nullptr;
};

}  // namespace heddle
