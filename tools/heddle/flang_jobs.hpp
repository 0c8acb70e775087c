#pragma once

#include <string>
#include <vector>

namespace heddle::command {

/// Does what Flang's driver would do for `command`, but keeps GPU code as bitcode. The driver has no flag for that: it
/// always calls NVIDIA's assembler. So it is asked for its jobs, and those are changed and run. `link_options` go to
/// the linker of the device code. Gives the exit status.
int run_flang_keeping_bitcode(const std::vector<std::string>& command, const std::vector<std::string>& link_options);

}  // namespace heddle::command
