#include "core/loop/doacross.hpp"

#include "core/team/team.hpp"
#include "core/team/waiting.hpp"
#include "os/report.hpp"

namespace heddle::core {
namespace {

constexpr std::uint64_t kBitsInWord = 64;

std::uint64_t bit_of(std::uint64_t number) { return std::uint64_t{1} << (number % kBitsInWord); }

}  // namespace

void Doacross::begin(Member& member, std::vector<Iterations> nest) {
  nest_ = std::move(nest);
  posted_ = nullptr;
  if (member.team_size() == 1) return;
  std::uint64_t total = 1;
  for (const Iterations& loop : nest_) {
    if (__builtin_mul_overflow(total, loop.count, &total))
      os::fatal("a doacross loop nest has 2^64 iterations or more");
  }
  posted_ = static_cast<std::atomic<std::uint64_t>*>(block_.enter(member, (total / kBitsInWord + 1) * sizeof *posted_));
}

std::optional<std::uint64_t> Doacross::number_of(const std::int64_t* values) const {
  std::uint64_t number = 0;
  for (const Iterations& loop : nest_) {
    const auto distance = static_cast<std::int64_t>(static_cast<std::uint64_t>(*values++) - loop.first);
    const auto step = static_cast<std::int64_t>(loop.step);
    if (step != 1 && distance % step != 0) return std::nullopt;
    const auto position = static_cast<std::uint64_t>(step == 1 ? distance : distance / step);
    if (position >= loop.count) return std::nullopt;
    number = number * loop.count + position;
  }
  return number;
}

void Doacross::post(Member& member, const std::int64_t* values) {
  events::emit(&events::Listener::doacross, true, {values, depth()});
  if (posted_ == nullptr) return;
  if (const auto number = number_of(values)) {
    // Releases the iteration's writes to `wait`. Sequentially consistent for the wake-up.
    posted_[*number / kBitsInWord].fetch_or(bit_of(*number), std::memory_order_seq_cst);
    member.team->progress.wake_all();
  }
}

void Doacross::wait(Member& member, const std::int64_t* values) {
  const auto number = number_of(values);
  if (!number) return;
  if (posted_ != nullptr) {
    const std::atomic<std::uint64_t>& word = posted_[*number / kBitsInWord];
    // Acquire: pairs with `post`.
    await_teammates(member,
                    [&word, bit = bit_of(*number)] { return (word.load(std::memory_order_acquire) & bit) != 0; });
  }
  events::emit(&events::Listener::doacross, false, {values, depth()});
}

}  // namespace heddle::core
