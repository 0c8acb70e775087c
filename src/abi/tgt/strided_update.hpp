#pragma once

#include <cstdint>

#include "abi/tgt/clause_items.hpp"
#include "offload/target.hpp"

namespace heddle::abi {

/// Whether an item of `target update` is a section with gaps.
inline bool is_strided(const ClauseArrays& arrays, std::uint32_t index) {
  constexpr std::int64_t kStrided = 0x100000000000;
  return (arrays.types[index] & kStrided) != 0;
}

void update_strided(offload::Target& target, offload::Site site, const ClauseArrays& arrays, std::uint32_t index);

}  // namespace heddle::abi
