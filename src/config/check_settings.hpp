#pragma once

#include <cstdint>
#include <string>

namespace heddle::config {

struct CheckSettings {
  /// Whether reports of faults are to have stacks even though checking is off.
  bool keeps_traces() const { return allocation_traces || launch_traces != 0; }

  bool enabled = false;
  std::string suppressions;  ///< A file to read.
  std::string log;           ///< A file to append to.
  bool allocation_traces = false;
  std::uint32_t launch_traces = 0;
};

}  // namespace heddle::config
