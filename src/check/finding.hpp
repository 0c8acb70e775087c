#pragma once

#include <string>
#include <vector>

#include "check/kinds.hpp"
#include "debug/object.hpp"

namespace heddle::check {

/// One bug, in the user's terms.
struct Finding {
  Kind kind;
  std::string summary;
  std::vector<debug::Frame> stack;  ///< Innermost first.
  std::string variable;             ///< Such as "flux[0:250]". May be empty.
  std::string details;              ///< Lines, each after `kNewLine`.
  std::string hint;
};

inline constexpr const char* kNewLine = "\n  ";

}  // namespace heddle::check
