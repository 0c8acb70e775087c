#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/loop/iterations.hpp"
#include "core/loop/workshare.hpp"

namespace heddle::core {

struct Member;

/// One member's part in a loop nest whose iterations wait for each other. The team shares a bit for each iteration.
class Doacross {
 public:
  /// `nest` has the outermost loop first.
  void begin(Member& member, std::vector<Iterations> nest);
  void end(const Member& member) { block_.leave(member); }

  std::size_t depth() const { return nest_.size(); }

  /// `values` has the value of each loop's variable.
  void post(Member& member, const std::int64_t* values);
  /// Returns at once for an iteration that is not in the nest.
  void wait(Member& member, const std::int64_t* values);

 private:
  std::optional<std::uint64_t> number_of(const std::int64_t* values) const;

  std::vector<Iterations> nest_;
  SharedBlock block_;
  /// Null in a team of one, whose iterations run in order anyway.
  std::atomic<std::uint64_t>* posted_ = nullptr;
};

}  // namespace heddle::core
