#pragma once

#include <string>

#include "heddle/subcommand.hpp"

/// What the subcommands that run a program do for the ranks of a job.
namespace heddle::command {

/// `--ranks`, for a subcommand that will `verb` them: "Check".
Option ranks_option(const std::string& verb);

/// In a rank that HEDDLE_RANKS leaves out, this only runs the program, and never returns. Throws a `Failure` if that
/// list is bad.
void run_plainly_if_left_out(const Invocation& invocation);

/// Whether a program that is no job would be left out. It counts as rank 0.
bool is_left_out();

}  // namespace heddle::command
