#pragma once

#include <algorithm>
#include <span>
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

/// The innermost frame that is not in the system's headers, or else the best there is. Null if the stack is empty.
inline const debug::Frame* place_to_look(std::span<const debug::Frame> stack) {
  const auto has_line = [](const debug::Frame& frame) { return frame.line != 0; };
  const auto is_users = [&](const debug::Frame& frame) {
    return has_line(frame) && !frame.file.contains("/include/c++/") && !frame.file.starts_with("/usr/include/");
  };
  auto found = std::ranges::find_if(stack, is_users);
  if (found == stack.end()) found = std::ranges::find_if(stack, has_line);
  return found != stack.end() ? &*found : stack.empty() ? nullptr : stack.data();
}

inline constexpr const char* kNewLine = "\n  ";

}  // namespace heddle::check
