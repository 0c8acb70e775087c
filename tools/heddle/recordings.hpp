#pragma once

#include <string>

#include "heddle/subcommand.hpp"

namespace heddle::command {

/// Replaces this process with the program of tools/recordings, which does all the reading of recordings.
[[noreturn]] void hand_over(const std::string& subcommand, const Invocation& invocation);

}  // namespace heddle::command
