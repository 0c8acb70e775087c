#include "core/loop/doacross.hpp"

#include "core/team/team.hpp"
#include "core/team/waiting.hpp"
#include "os/report.hpp"

namespace heddle::core {
namespace {

constexpr std::uint64_t kBitsInWord = 64;
// Rows at least this long get cache lines of their own, as neighbouring rows mostly go to different members.
constexpr std::uint64_t kShortestRowApart = 32;
constexpr std::uint64_t kBitsInLine = 8 * kCacheLine;

std::uint64_t product(std::uint64_t first, std::uint64_t second) {
  if (__builtin_mul_overflow(first, second, &first)) os::fatal("a doacross loop nest has 2^64 iterations or more");
  return first;
}

std::uint64_t bit_of(std::uint64_t number) { return std::uint64_t{1} << (number % kBitsInWord); }

}  // namespace

void Doacross::begin(Member& member, std::vector<Iterations> nest) {
  nest_ = std::move(nest);
  row_bits_ = 1;
  last_posted_ = {};
  last_awaited_ = {};
  if (member.team_size() == 1) return;
  for (const Iterations& loop : std::span(nest_).subspan(1)) row_bits_ = product(row_bits_, loop.count);
  if (row_bits_ >= kShortestRowApart) row_bits_ = product(divide_rounding_up(row_bits_, kBitsInLine), kBitsInLine);
  const std::uint64_t words = product(row_bits_, nest_.front().count) / kBitsInWord + 1;
  posted_ = static_cast<std::atomic<std::uint64_t>*>(block_.enter(member, words * sizeof *posted_));
}

HEDDLE_INLINE std::optional<std::uint64_t> Doacross::number_of(const std::int64_t* values) const {
  std::uint64_t row = 0;
  std::uint64_t number = 0;
  for (const Iterations& loop : nest_) {
    const auto distance = static_cast<std::int64_t>(static_cast<std::uint64_t>(*values++) - loop.first);
    const auto step = static_cast<std::int64_t>(loop.step);
    if (step != 1 && distance % step != 0) return std::nullopt;
    const auto position = static_cast<std::uint64_t>(step == 1 ? distance : distance / step);
    if (position >= loop.count) return std::nullopt;
    if (&loop == nest_.data()) {
      row = position;
    } else {
      number = number * loop.count + position;
    }
  }
  return row * row_bits_ + number;
}

void Doacross::set_bit(Member& member, const std::int64_t* values) {
  const auto number = number_of(values);
  if (!number) return;
  const std::uint64_t index = *number / kBitsInWord;
  last_posted_ = {index, bit_of(*number) | (last_posted_.index == index ? last_posted_.bits : 0)};
  // Releases the iteration's writes to `await_bit`. Sequentially consistent for the wake-up.
  posted_[index].fetch_or(bit_of(*number), std::memory_order_seq_cst);
  sleepers_for_iteration(member, *number).wake_all();
}

void Doacross::await_bit(Member& member, const std::int64_t* values) {
  const auto number = number_of(values);
  if (!number) return;
  const std::uint64_t index = *number / kBitsInWord;
  const std::uint64_t bit = bit_of(*number);
  const auto has_it = [&](const KnownWord& known) { return known.index == index && (known.bits & bit) != 0; };
  if (is_shared() && !has_it(last_posted_) && !has_it(last_awaited_[0]) && !has_it(last_awaited_[1])) {
    if (last_awaited_[0].index != index) last_awaited_[1] = last_awaited_[0];
    const auto look = [&] {
      // Acquire: pairs with `set_bit`.
      last_awaited_[0] = {index, posted_[index].load(std::memory_order_acquire)};
      return has_it(last_awaited_[0]);
    };
    if (!look()) {
      // Along a row, a member that lets its teammate get ahead then goes far without another look.
      constexpr int kHeadStartPolls = 16;
      for (int poll = 0; row_bits_ >= kShortestRowApart && poll < kHeadStartPolls; ++poll) sync::relax_processor();
      await_iteration(member, *number, look);
    }
  }
  events::emit(&events::Listener::doacross, false, {values, depth()});
}

}  // namespace heddle::core
