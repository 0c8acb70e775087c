#pragma once

#include <pthread.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/team/member.hpp"

namespace heddle::core {

/// The threads that work for one team. Worker N is always member N, so its threadprivate data lasts from region to
/// region, and a team that shrinks only leaves workers idle.
class Crew {
 public:
  explicit Crew(Seat primary) : seats_{primary} {}

  /// The first `size` seats, with a thread in each. Fewer, with one warning, if threads cannot be started.
  std::span<const Seat> hire(Team& team, std::uint32_t size);
  /// Ends the threads and waits for them. The members stay for the next ones.
  void dismiss();
  void send_errand(Errand errand);
  bool has_workers() const { return !threads_.empty(); }

 private:
  bool hire_one(Team& team);
  void post_to_all(const Job& job);

  std::vector<Seat> seats_;
  /// An idle worker may still be reading the seats of its last region.
  std::vector<std::vector<Seat>> outgrown_seats_;
  std::vector<std::unique_ptr<Member>> members_;
  std::vector<pthread_t> threads_;
};

}  // namespace heddle::core
