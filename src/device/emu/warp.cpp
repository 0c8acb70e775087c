#include "device/emu/warp.hpp"

#include <algorithm>
#include <functional>

namespace heddle::device::emu {
namespace {

using Lanes = std::array<Warp::Lane, kWarpSize>;

constexpr std::uint64_t kGarbage = ~std::uint64_t{0} / 0xff * kGarbageByte;

Mask holding(const Lanes& lanes, Mask group, std::uint64_t value) {
  Mask found = 0;
  for_each_bit(group, [&](std::uint32_t lane) { found |= lanes[lane].value == value ? bit(lane) : 0; });
  return found;
}

template <typename Number, typename Combine>
std::uint32_t reduce(const Lanes& lanes, Mask group, Combine combine) {
  auto total = static_cast<Number>(lanes[lowest(group)].value);
  for_each_bit(group & (group - 1),
               [&](std::uint32_t lane) { total = combine(total, static_cast<Number>(lanes[lane].value)); });
  return static_cast<std::uint32_t>(total);
}

/// For the operations that give every lane the same answer.
std::uint32_t common_result(const Lanes& lanes, Mask group, WarpOperation operation) {
  using enum WarpOperation;
  const auto all_equal = [&] { return holding(lanes, group, lanes[lowest(group)].value) == group; };
  switch (operation) {
    case kBallot: return holding(lanes, group, 1);
    case kAll: return holding(lanes, group, 1) == group ? 1 : 0;
    case kAny: return holding(lanes, group, 1) != 0 ? 1 : 0;
    case kUniform: return all_equal() ? 1 : 0;
    case kMatchAll: return all_equal() ? group : 0;
    case kAdd: return reduce<std::uint32_t>(lanes, group, std::plus{});
    case kAnd: return reduce<std::uint32_t>(lanes, group, std::bit_and{});
    case kOr: return reduce<std::uint32_t>(lanes, group, std::bit_or{});
    case kXor: return reduce<std::uint32_t>(lanes, group, std::bit_xor{});
    case kMin: return reduce<std::int32_t>(lanes, group, std::ranges::min);
    case kMax: return reduce<std::int32_t>(lanes, group, std::ranges::max);
    case kUnsignedMin: return reduce<std::uint32_t>(lanes, group, std::ranges::min);
    case kUnsignedMax: return reduce<std::uint32_t>(lanes, group, std::ranges::max);
    default: return 0;
  }
}

}  // namespace

void Warp::reset(Mask existing) {
  live = ready = existing;
  started = yielded = meeting = converging = 0;
  at_barrier = {};
}

void Warp::try_to_end_meeting(std::uint32_t lane) {
  const WarpOperation operation = lanes[lane].operation;
  const Mask members = lanes[lane].members;
  const Mask group = members & live;
  if ((group & ~meeting) != 0) return;
  // A member may be at another meeting, and come to this one later.
  bool agreed = true;
  for_each_bit(group, [&](std::uint32_t each) {
    agreed &= lanes[each].members == members && lanes[each].operation == operation;
  });
  if (!agreed) return;

  if (operation == WarpOperation::kShuffle) {
    for_each_bit(group, [&](std::uint32_t each) {
      const std::uint32_t source = lanes[each].source;
      lanes[each].result = (group & bit(source)) != 0 ? lanes[source].value : kGarbage;
    });
  } else if (operation == WarpOperation::kMatchAny) {
    for_each_bit(group, [&](std::uint32_t each) { lanes[each].result = holding(lanes, group, lanes[each].value); });
  } else {
    const std::uint32_t result = common_result(lanes, group, operation);
    for_each_bit(group, [&](std::uint32_t each) { lanes[each].result = result; });
  }
  meeting &= ~group;
  ready |= group;
}

void Warp::end_convergence() {
  // Only the earliest place goes on: lanes inside a branch can then catch up with those that wait after it.
  std::uint64_t earliest = ~std::uint64_t{0};
  for_each_bit(converging, [&](std::uint32_t lane) { earliest = std::min(earliest, lanes[lane].value); });
  const Mask group = holding(lanes, converging, earliest);
  for_each_bit(group, [&](std::uint32_t lane) { lanes[lane].result = group; });
  converging &= ~group;
  ready |= group;
}

}  // namespace heddle::device::emu
