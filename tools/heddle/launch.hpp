#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// An entry of an environment variable that is a list with colons.
struct ListEntry {
  std::string variable;
  std::string key;  ///< Such as "size=", or empty. If the list has this key, the user's value stays.
  std::string value;
};

/// The entries that tell the loader to give Heddle to a program in place of any other OpenMP runtime. Throws a
/// `Failure` if it could not.
std::vector<ListEntry> loader_entries();

/// Replaces this process with a program, after adding the `loader_entries` for it and its descendants. Throws a
/// `Failure` if the program cannot run that way.
[[noreturn]] void launch_on_heddle(const std::vector<std::string>& arguments);

}  // namespace heddle::command
