#pragma once

#include <string>
#include <string_view>

namespace heddle::command {

/// The folder that holds Heddle's `bin` and `lib`. It is found from this executable.
std::string prefix();

/// The absolute path of something in Heddle's `lib` folder: "heddle/aliases".
std::string in_lib_directory(std::string_view relative);

/// The absolute path of a file in lib/heddle: "check.so". If it is missing, throws a `Failure` that says what to
/// install.
std::string require_installed(std::string_view file);

}  // namespace heddle::command
