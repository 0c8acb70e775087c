#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "offload/registry.hpp"

namespace heddle::abi {

struct Ident {
  std::int32_t flags[4];
  const char* source;
};

inline offload::Site site_of(const Ident* ident) { return {ident != nullptr ? ident->source : nullptr}; }

/// Compilers pass -1 for a construct without a `device` clause. Null means the host.
inline offload::Target* target_for(std::int64_t device, const Ident* ident) {
  const auto number = static_cast<int>(std::clamp<std::int64_t>(device, INT32_MIN, INT32_MAX));
  return offload::target_for_construct(number == -1 ? std::nullopt : std::optional(number), site_of(ident));
}

}  // namespace heddle::abi
