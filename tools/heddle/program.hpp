#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// The file that a shell would run for `name`. Throws a `Failure` with the shell's status if there is none.
std::string find_program(const std::string& name);

/// Throws a `Failure` that says why, if the loader could not put Heddle under the program in `file`.
void require_servable(const std::string& file);

/// Throws a `Failure` if the program `name` cannot run on Heddle, or is one of `outputs`. Call it before replacing
/// those, so that a mistyped command costs the user no file.
void vet_program(const std::string& name, const std::vector<std::string>& outputs);

/// Replaces this process with the program in `file`, or throws a `Failure`. `arguments` starts with the program's name.
[[noreturn]] void execute(const std::string& file, const std::vector<std::string>& arguments);

}  // namespace heddle::command
