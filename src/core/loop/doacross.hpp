#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/loop/iterations.hpp"
#include "core/loop/shared_block.hpp"
#include "events/events.hpp"

namespace heddle::core {

struct Member;

/// One member's part in a loop nest whose iterations wait for each other. The team shares a bit for each iteration.
class Doacross {
 public:
  /// `nest` has the outermost loop first.
  void begin(Member& member, std::vector<Iterations> nest);
  void end() {
    block_.leave();
    posted_ = nullptr;
  }

  /// Whether the member is in a nest that it shares with teammates.
  bool is_shared() const { return posted_ != nullptr; }

  std::size_t depth() const { return nest_.size(); }

  /// `values` has the value of each loop's variable.
  HEDDLE_INLINE void post(Member& member, const std::int64_t* values) {
    events::emit(&events::Listener::doacross, true, {values, depth()});
    if (is_shared()) set_bit(member, values);
  }

  /// Returns at once for an iteration that is not in the nest.
  HEDDLE_INLINE void wait(Member& member, const std::int64_t* values) {
    if (is_shared() || events::attached()) await_bit(member, values);
  }

 private:
  /// Bits that are known to be set. A look at a word that a teammate is still filling slows the teammate.
  struct KnownWord {
    std::uint64_t index = 0;
    std::uint64_t bits = 0;
  };

  std::optional<std::uint64_t> number_of(const std::int64_t* values) const;
  void set_bit(Member& member, const std::int64_t* values);
  void await_bit(Member& member, const std::int64_t* values);

  std::vector<Iterations> nest_;
  /// The bits for one iteration of the outermost loop.
  std::uint64_t row_bits_ = 0;
  KnownWord last_posted_;
  std::array<KnownWord, 2> last_awaited_;
  SharedBlock block_;
  /// Null outside a nest, and in a team of one, whose iterations run in order anyway.
  std::atomic<std::uint64_t>* posted_ = nullptr;
};

}  // namespace heddle::core
