#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// The file that a shell would run for `name`. Throws a `Failure` with the shell's status if there is none.
std::string find_program(const std::string& name);

/// Throws a `Failure` that says why, if the loader could not put Heddle under the program in `file`.
void require_servable(const std::string& file);

/// Replaces this process with the program in `file`, or throws a `Failure`. `arguments` starts with the program's name.
[[noreturn]] void execute(const std::string& file, const std::vector<std::string>& arguments);

}  // namespace heddle::command
