#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "record/range.hpp"

namespace heddle::recordings {

/// Turns one run's addresses into another's, for what cannot be put at the same place twice: images, and blocks that a
/// device placed itself. Nothing marks the pointers in memory, so it takes every aligned word with such a value for
/// one.
class Relocation {
 public:
  /// `from` must not overlap an earlier one. `origin` moves with it, even from outside it.
  void add(record::Range from, std::uint64_t to, std::uint64_t origin);
  /// What `add` was given with that beginning, if anything.
  void remove(std::uint64_t begin);
  Relocation inverse() const;

  std::uint64_t operator()(std::uint64_t address) const;
  /// `address` is where `bytes` lie.
  void apply(std::uint64_t address, std::span<std::byte> bytes) const;

 private:
  struct Move {
    record::Range from;
    std::uint64_t distance;
    std::uint64_t origin;
  };

  std::map<std::uint64_t, Move> by_begin_;
  std::multimap<std::uint64_t, std::uint64_t> distance_by_origin_;  ///< Of several, the first counts.
  record::Range hull_{UINT64_MAX, 0};
};

}  // namespace heddle::recordings
