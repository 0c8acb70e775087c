#include "core/team/team.hpp"

#include "core/team/crew.hpp"
#include "core/thread.hpp"

namespace heddle::core {

Team::Team(Thread& owner) : primary(*this, 0), seats_(&primary_seat_, 1), primary_seat_{&primary, &owner.waiter} {
  primary.scope.waiter = &owner.waiter;
  primary.seats = seats_;
}

Team::~Team() = default;

std::uint32_t Team::resize(std::uint32_t size) {
  if (crew_ == nullptr) {
    workshares_ = std::make_unique<Workshare[]>(WorkshareCursor::kSlots);
    crew_ = std::make_unique<Crew>(primary_seat_);
  }
  const std::span<const Seat> seats = crew_->hire(*this, size);
  if (seats.size() != seats_.size() || seats.data() != seats_.data()) {
    start_generation();
    seats_ = seats;
    barrier.reset(this->size());
  }
  return this->size();
}

void Team::start_generation() {
  if (crew_ == nullptr) return;
  // After a cancellation, others may have entered constructs that the primary did not.
  if (primary.workshares.was_used() || needs(kCancelled)) {
    for (const Seat& seat : seats_) seat.member->workshares.reset();
    for (std::uint32_t slot = 0; slot < WorkshareCursor::kSlots; ++slot) workshares_[slot].reset();
  }
  barrier.reset(size());
  // Phases come round again after 2^24 generations.
  cancelled_phase.store(kNoPhase, std::memory_order_relaxed);
  // A sleeper that is not in the next region would swallow a wake-up that was meant for a member.
  // Sequentially consistent for that wake-up.
  generation.fetch_add(1, std::memory_order_seq_cst);
  hungry.wake_all();
}

void Team::dismiss_workers() {
  if (crew_ == nullptr) return;
  start_generation();
  seats_ = {&primary_seat_, 1};
  crew_->dismiss();
}

bool Team::has_workers() const { return crew_ != nullptr && crew_->has_workers(); }

void Team::send_errand(Errand errand) {
  if (crew_ != nullptr) crew_->send_errand(errand);
}

void Team::abandon(Member& survivor) {
  attention.fetch_or(kAbandoned, std::memory_order_relaxed);
  // The lost members may have been in the middle of any of these.
  std::construct_at(&hungry);
  std::construct_at(&progress);
  std::construct_at(&survivor.iteration_sleepers);
  std::construct_at(&shared_queue);
  barrier.reset(size());
  survivor.deque.drop_claim();
  // As a team of one, it does all the work of the constructs that it comes to.
  survivor.seats = survivor.seats.subspan(survivor.index, 1);
  survivor.index = 0;
}

}  // namespace heddle::core
