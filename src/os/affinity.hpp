#pragma once

#include <array>
#include <string>
#include <vector>

namespace heddle::os {

/// Processors, by the kernel's numbers.
class CpuSet {
 public:
  /// The most that Linux can be built for.
  static constexpr int kCapacity = 8192;

  static constexpr bool can_hold(long long processor) { return processor >= 0 && processor < kCapacity; }

  /// The processors on which the calling thread may run.
  static CpuSet of_this_thread();

  /// Confines the calling thread to this set. Gives 0 or an `errno`.
  int apply_to_this_thread() const;

  void add(int processor) { words_[processor / kWordBits] |= bit(processor); }
  void remove(int processor) { words_[processor / kWordBits] &= ~bit(processor); }
  bool contains(int processor) const { return (words_[processor / kWordBits] & bit(processor)) != 0; }
  int count() const;
  bool empty() const { return *this == CpuSet{}; }

  /// In ascending order.
  std::vector<int> members() const;

  /// As the kernel writes lists: "0-3,8".
  std::string to_string() const;

  CpuSet& operator&=(const CpuSet& other);
  CpuSet& operator|=(const CpuSet& other);
  bool operator==(const CpuSet&) const = default;

 private:
  static constexpr int kWordBits = 8 * sizeof(unsigned long);
  static constexpr unsigned long bit(int processor) { return 1UL << (processor % kWordBits); }

  std::array<unsigned long, kCapacity / kWordBits> words_{};
};

}  // namespace heddle::os
