#pragma once

#include <map>
#include <optional>
#include <vector>

#include "recordings/relocation.hpp"
#include "recordings/request.hpp"

namespace heddle::recordings {

/// The variables on a device in one run, each with its twin in another. It follows the runs by what comes, goes and
/// changes, so a launch costs nothing for the variables that it leaves alone.
///
/// Invariant: outside what `take_suspects` gives, both twins hold what they did at its last call, and were a pair then.
class Twins {
 public:
  struct Pair {
    const Region* left;
    const Region* right;
  };

  /// The oldest block that only one run has.
  struct Lone {
    const Region* block;
    bool is_left;
  };

  Twins(Recording& left, Recording& right) : left_{left}, right_{right} {}

  /// Goes on to a later launch. Once there is a lone block, it cannot go further.
  std::optional<Lone> advance(const Launch& left, const Launch& right);

  /// The left run's addresses at which the pairs may now differ, for the caller to compare.
  RangeSet take_suspects(const Snapshot& left, const Snapshot& right);
  /// Those that have any of these addresses of the left run, in that order.
  std::vector<Pair> pairs_in(const RangeSet& addresses) const;
  /// Null if the left run's region has none.
  const Region* twin_of(const Region& left) const;
  /// Whether an address of the left run points into a pair, or just past it.
  bool is_in_pair(std::uint64_t address) const;

  /// From the right run's addresses to the left's.
  const Relocation& relocation() const { return relocation_; }

 private:
  struct Run {
    Recording& recording;
    std::optional<Launch> launch;
    Snapshot memory;
    std::map<std::uint64_t, Pair> pairs;  ///< By this run's address.
  };

  bool follow(const Launch& left, const Launch& right);
  std::optional<Lone> start_afresh(const Launch& left, const Launch& right);
  std::optional<Lone> pair_up(std::vector<const Region*> left, std::vector<const Region*> right);
  void add(Pair pair);

  Run left_;
  Run right_;
  RangeSet unseen_;        ///< The left addresses of the pairs that are new.
  RangeSet whole_images_;  ///< The right addresses of the images that both runs have, which move with their globals.
  Relocation relocation_;
};

}  // namespace heddle::recordings
