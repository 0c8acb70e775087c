#pragma once

#include <algorithm>
#include <cstdint>

#include "abi/kmpc/location.hpp"
#include "offload/registry.hpp"

namespace heddle::abi {

inline offload::Site site_of(const kmpc::Location* location) {
  return {location != nullptr ? location->source : nullptr};
}

/// Compilers pass -1 for a construct without a `device` clause. Null means the host.
inline offload::Target* target_for(std::int64_t device, const kmpc::Location* location) {
  const auto number = static_cast<int>(std::clamp<std::int64_t>(device, INT32_MIN, INT32_MAX));
  return offload::target_for_construct(number == -1 ? offload::kDefaultDevice : number, site_of(location));
}

}  // namespace heddle::abi
