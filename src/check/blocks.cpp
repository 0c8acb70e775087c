#include "check/blocks.hpp"

#include <cinttypes>

#include "base/text.hpp"
#include "check/finding.hpp"

namespace heddle::check {
namespace {

using offload::describe_size;
using offload::MapFlags;

std::string describe_clause(MapFlags clause) {
  const offload::MapItem item{.flags = clause};
  return std::string(item.has(MapFlags::kImplicit) ? "implicitly " : "") +
         (item.has(MapFlags::kTo) ? (item.has(MapFlags::kFrom) ? "tofrom" : "to")
                                  : (item.has(MapFlags::kFrom) ? "from" : "alloc"));
}

}  // namespace

std::string Block::label() const {
  if (origin == Origin::kRegion) return "a region's private variables";
  return variable().empty() ? "a block of " + describe_size(size) : "'" + variable() + "'";
}

std::string Block::describe_miss(std::uintptr_t address) const {
  if (address < begin) return describe_size(begin - address) + " before the start of " + label();
  if (address < end()) return "across the end of " + label();
  return (address == end() ? "just" : describe_size(address - end())) + " past the end of " + label();
}

std::string Block::describe_life() const {
  std::string text =
      format("%s%s (%s at 0x%" PRIxPTR " on device %d) ", kNewLine, variable().empty() ? "the block" : label().c_str(),
             describe_size(size).c_str(), begin, device);
  if (origin == Origin::kImage) return text + "is a 'declare target' variable";
  text +=
      (origin == Origin::kMapping ? "was mapped " + describe_clause(clause) : "was allocated") + allocation.describe();
  if (!is_freed) return text;
  return text + kNewLine + (origin == Origin::kMapping ? "it was unmapped" : "it was freed") + release.describe();
}

void BlockTable::retire(const Block& block) {
  constexpr std::size_t kMostRemembered = 32'768;
  gone_.push_front(block);
  gone_.front().is_freed = true;
  if (gone_.size() > kMostRemembered) gone_.pop_back();
  live_.erase(gone_.front().begin);
}

Block* BlockTable::find(std::uintptr_t address) {
  const auto next = live_.upper_bound(address);
  if (next == live_.begin()) return nullptr;
  Block& block = std::prev(next)->second;
  return block.contains(address) ? &block : nullptr;
}

const Block* BlockTable::nearest(std::uintptr_t address) {
  const Block* best = nullptr;
  const auto consider = [&](const Block& block) {
    if (best == nullptr || block.distance_to(address) < best->distance_to(address)) best = &block;
  };
  const auto next = live_.upper_bound(address);
  if (next != live_.begin()) consider(std::prev(next)->second);
  if (next != live_.end()) consider(next->second);
  // A near miss of a live block is likelier than the use of an older, larger one that was in its place.
  constexpr std::size_t kNear = 4096;
  const bool is_packed = best != nullptr && best->spare_before < kNear / 32;
  if (best != nullptr && best->distance_to(address) < (is_packed ? kNear / 128 : kNear)) return best;
  const bool is_near_live = best != nullptr && best->distance_to(address) < 64 * kNear;
  for (const Block& block : gone_) {
    if (block.contains(address) || !is_near_live) consider(block);
  }
  return best;
}

const Block* BlockTable::copy_of(std::uintptr_t host_address) const {
  const auto fits = [&](const Block& block) { return block.host != 0 && host_address - block.host < block.size; };
  for (const auto& [begin, block] : live_) {
    if (fits(block)) return &block;
  }
  const auto found = std::ranges::find_if(gone_, fits);
  return found != gone_.end() ? &*found : nullptr;
}

std::string BlockTable::describe_earlier(std::uintptr_t address, const Block& block) const {
  constexpr int kMostShown = 2;
  std::string text;
  int shown = 0;
  for (const Block& earlier : gone_) {
    if (&earlier == &block || !earlier.contains(address) || ++shown > kMostShown) continue;
    text += kNewLine + ("earlier at this address, " + earlier.describe_life().substr(std::strlen(kNewLine)));
  }
  return text;
}

}  // namespace heddle::check
