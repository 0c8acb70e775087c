#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// Replaces this process with a program, after telling the loader to give Heddle to it and to its descendants in place
/// of any other OpenMP runtime. Throws a `Failure` if the program cannot run that way.
[[noreturn]] void launch_on_heddle(const std::vector<std::string>& arguments);

}  // namespace heddle::command
