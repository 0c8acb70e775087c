#include "recordings/relocation.hpp"

#include <cstring>

namespace heddle::recordings {

void Relocation::add(record::Range from, std::uint64_t to, std::uint64_t origin) {
  if (from.empty() || from.begin == to) return;
  const std::uint64_t distance = to - from.begin;
  by_begin_.emplace(from.begin, Move{from, distance, origin});
  if (origin != from.begin) distance_by_origin_.emplace(origin, distance);
  // A pointer just past the end belongs to it too.
  hull_ = {std::min({hull_.begin, from.begin, origin}), std::max({hull_.end, from.end + 1, origin + 1})};
}

void Relocation::remove(std::uint64_t begin) {
  const auto node = by_begin_.extract(begin);
  if (!node || node.mapped().origin == begin) return;
  const auto [first, last] = distance_by_origin_.equal_range(node.mapped().origin);
  distance_by_origin_.erase(
      std::find_if(first, last, [&](const auto& entry) { return entry.second == node.mapped().distance; }));
}

Relocation Relocation::inverse() const {
  Relocation back;
  for (const auto& [begin, move] : by_begin_) {
    back.add(record::Range::of(begin + move.distance, move.from.size()), begin, move.origin + move.distance);
  }
  return back;
}

std::uint64_t Relocation::operator()(std::uint64_t address) const {
  const auto above = by_begin_.upper_bound(address);
  const Move* const below = above != by_begin_.begin() ? &std::prev(above)->second : nullptr;
  const auto origin = distance_by_origin_.lower_bound(address);
  const bool is_origin = origin != distance_by_origin_.end() && origin->first == address;
  if (is_origin && (below == nullptr || below->from.begin != address)) {
    return address + origin->second;
  }
  return below != nullptr && address <= below->from.end ? address + below->distance : address;
}

void Relocation::apply(std::uint64_t address, std::span<std::byte> bytes) const {
  if (hull_.empty()) return;
  const record::Range hull = hull_;
  std::uint64_t word = 0;
  for (std::size_t at = -address % sizeof word; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    if (word - hull.begin >= hull.size()) [[likely]]
      continue;
    word = (*this)(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

}  // namespace heddle::recordings
