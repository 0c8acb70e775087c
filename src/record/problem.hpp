#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "base/result.hpp"

/// Recordings of kernels: the file, and the device that writes one. None of this is in the runtime library, so it
/// throws. The recorder catches at its edge.
namespace heddle::record {

/// Its text is for the user.
class Problem : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a recording holds contradicts itself. The text says what, and whoever knows the file adds its name.
class Damage : public Problem {
 public:
  using Problem::Problem;
};

/// A file of that name exists.
class NameTaken : public Problem {
 public:
  using Problem::Problem;
};

inline void require(const Status& status) {
  if (!status) throw Problem(status.error().message);
}

template <typename T>
T require(Result<T> result) {
  if (!result) throw Problem(result.error().message);
  return std::move(*result);
}

}  // namespace heddle::record
