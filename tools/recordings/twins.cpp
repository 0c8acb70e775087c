#include "recordings/twins.hpp"

#include <string_view>
#include <tuple>

namespace heddle::recordings {
namespace {

using Pairs = std::map<std::uint64_t, Twins::Pair>;

bool is_block(const Region* region) {
  return region->kind == RegionKind::kBlock || region->kind == RegionKind::kLooseBlock;
}

/// Visits the pairs that have some of the addresses, by which `pairs` is ordered, and the part of them that each has.
template <typename Visitor>
void for_each_pair_in(const Pairs& pairs, const RangeSet& addresses, Visitor&& visit) {
  addresses.for_each([&](Range range) {
    auto next = pairs.upper_bound(range.begin);
    if (next != pairs.begin()) --next;
    for (; next != pairs.end() && next->first < range.end; ++next) {
      const Range part = range.intersection(Range::of(next->first, next->second.left->size));
      if (!part.empty()) visit(next->second, part);
    }
  });
}

}  // namespace

std::optional<Twins::Lone> Twins::advance(const Launch& left, const Launch& right) {
  const std::optional<Lone> lone = follow(left, right) ? std::nullopt : start_afresh(left, right);
  left_.launch = left;
  right_.launch = right;
  return lone;
}

/// False unless all that came or went were blocks, and they did so in pairs.
bool Twins::follow(const Launch& left, const Launch& right) {
  if (!left_.launch || !right_.launch) return false;
  const Turnover ours = left_.recording.turnover(*left_.launch, left);
  const Turnover theirs = right_.recording.turnover(*right_.launch, right);
  for (const auto* regions : {&ours.gone, &ours.come, &theirs.gone, &theirs.come}) {
    if (!std::ranges::all_of(*regions, is_block)) return false;
  }
  if (ours.gone.size() != theirs.gone.size()) return false;
  for (const Region* block : ours.gone) {
    const Region* const twin = twin_of(*block);
    if (twin == nullptr || !std::ranges::binary_search(theirs.gone, twin->id, {}, &Region::id)) return false;
    left_.pairs.erase(block->address);
    right_.pairs.erase(twin->address);
    relocation_.remove(twin->address);
  }
  return !pair_up(ours.come, theirs.come);
}

std::optional<Twins::Lone> Twins::start_afresh(const Launch& left, const Launch& right) {
  left_.pairs.clear();
  right_.pairs.clear();
  whole_images_.clear();
  relocation_ = {};
  const std::vector<const Region*> our_images = left_.recording.images_of(left);
  for (const Region* theirs : right_.recording.images_of(right)) {
    for (const Region* ours : our_images) {
      if (ours->size != theirs->size ||
          left_.recording.code(ours->code).bytes != right_.recording.code(theirs->code).bytes)
        continue;
      relocation_.add(theirs->range(), ours->address, theirs->address);
      whole_images_.add(theirs->range());
    }
  }
  const auto variables_at = [](Recording& recording, const Launch& launch) {
    std::vector<const Region*> regions = recording.regions_of(launch);
    std::erase_if(regions, [](const Region* region) { return region->kind == RegionKind::kImage; });
    return regions;
  };
  return pair_up(variables_at(left_.recording, left), variables_at(right_.recording, right));
}

/// In order of age, by name and size, and then by size alone, because only one build may have had -g.
std::optional<Twins::Lone> Twins::pair_up(std::vector<const Region*> left, std::vector<const Region*> right) {
  for (const bool by_name : {true, false}) {
    using Key = std::tuple<bool, std::uint64_t, std::string_view>;
    const auto key_of = [&](const Region* region) {
      return Key(is_block(region), region->size, by_name || !is_block(region) ? region->name : std::string_view());
    };
    std::multimap<Key, const Region**> waiting;
    for (const Region*& region : right) waiting.emplace(key_of(region), &region);
    std::erase_if(left, [&](const Region* region) {
      const Key key = key_of(region);
      const auto twin = waiting.lower_bound(key);
      if (twin == waiting.end() || twin->first != key) return false;
      add({region, std::exchange(*twin->second, nullptr)});
      waiting.erase(twin);
      return true;
    });
    std::erase(right, nullptr);
  }
  // Which globals an image has depends on the optimiser.
  if (const auto block = std::ranges::find_if(left, is_block); block != left.end()) return Lone{*block, true};
  if (const auto block = std::ranges::find_if(right, is_block); block != right.end()) return Lone{*block, false};
  return std::nullopt;
}

void Twins::add(Pair pair) {
  left_.pairs.insert_or_assign(pair.left->address, pair);
  right_.pairs.insert_or_assign(pair.right->address, pair);
  unseen_.add(pair.left->range());
  if (!whole_images_.contains(pair.right->address))
    relocation_.add(pair.right->range(), pair.left->address, pair.right->origin);
}

RangeSet Twins::take_suspects(const Snapshot& left, const Snapshot& right) {
  RangeSet suspects = left_.recording.changes(std::exchange(left_.memory, left), left);
  for_each_pair_in(right_.pairs, right_.recording.changes(std::exchange(right_.memory, right), right),
                   [&](Pair pair, Range part) {
                     suspects.add(Range::of(part.begin - pair.right->address + pair.left->address, part.size()));
                   });
  std::exchange(unseen_, {}).for_each([&](Range range) { suspects.add(range); });
  return suspects;
}

std::vector<Twins::Pair> Twins::pairs_in(const RangeSet& addresses) const {
  std::vector<Pair> pairs;
  for_each_pair_in(left_.pairs, addresses, [&](Pair pair, Range /*part*/) {
    if (pairs.empty() || pairs.back().left != pair.left) pairs.push_back(pair);
  });
  return pairs;
}

const Region* Twins::twin_of(const Region& left) const {
  const auto found = left_.pairs.find(left.address);
  return found != left_.pairs.end() && found->second.left == &left ? found->second.right : nullptr;
}

bool Twins::is_in_pair(std::uint64_t address) const {
  const auto above = left_.pairs.upper_bound(address);
  return above != left_.pairs.begin() && address <= std::prev(above)->second.left->range().end;
}

}  // namespace heddle::recordings
