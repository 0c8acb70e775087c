#pragma once

#include <cstdint>
#include <utility>

#include "record/range.hpp"

namespace heddle::record {

using Hash128 = std::pair<std::uint64_t, std::uint64_t>;

/// Both are XXH3.
std::uint64_t hash64(ByteView bytes, std::uint64_t seed);
Hash128 hash128(ByteView bytes);

}  // namespace heddle::record
