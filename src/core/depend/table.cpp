#include "core/depend/table.hpp"

#include <algorithm>
#include <bit>
#include <span>

namespace heddle::core {

void HistoryTable::rebuild(NodePool& nodes) {
  constexpr std::size_t kSmallest = 16;
  std::vector<AddressHistory> kept = take_all();
  // A finished group means that what it followed has finished too.
  std::erase_if(kept, [&](const AddressHistory& history) {
    return std::ranges::none_of(std::span(history.group).first(history.group_size),
                                [&](NodePool::Ref ref) { return nodes.unfinished(ref) != nullptr; });
  });
  // A table that keeps filling up is rebuilt less often if it has some room, even when little in it is kept.
  constexpr std::size_t kRoomy = 1024;
  const std::size_t wanted = std::max({kSmallest, kept.size() * 4, std::min(kept.capacity() * 2, kRoomy)});
  slots_.assign(std::bit_ceil(wanted), {});
  shift_ = std::countl_zero(slots_.size()) + 1;
  used_ = kept.size();
  for (const AddressHistory& history : kept) slot_for(history.address) = history;
}

}  // namespace heddle::core
