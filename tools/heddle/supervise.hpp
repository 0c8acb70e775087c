#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// As `launch_on_heddle`, but in a child, and waits for it. Signals sent to this process reach the child, and the child
/// is killed if this process is. Gives the wait status, or throws the `Failure` that kept the program from starting.
int run_on_heddle(const std::vector<std::string>& arguments);

/// Ends this process as that wait status says: with the same exit status, or by the same signal.
[[noreturn]] void end_like(int status);

}  // namespace heddle::command
