#pragma once

#include <omp-tools.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

/// A line of a `lookup` function, whose parameter is `name`.
/// The first cast checks the function against the specification's type.
#define HEDDLE_ENTRY_POINT(entry, function) \
  if (std::strcmp(name, #entry) == 0) return reinterpret_cast<ompt_interface_fn_t>(static_cast<entry##_t>(function))

namespace heddle::ompt {

/// The `lookup` that a tool's initializer gets. Null for an unknown name.
ompt_interface_fn_t find_entry_point(const char* name);

std::uint64_t get_unique_id();

/// A tool may pass null for a result that it does not want.
template <typename T>
void give(T* destination, std::type_identity_t<T> value) {
  if (destination != nullptr) *destination = value;
}

}  // namespace heddle::ompt
