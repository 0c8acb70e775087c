#pragma once

#include <optional>
#include <string>

#include "device/fault.hpp"

/// Faults in this process: in the kernels of the cpu device, and wherever a checker may be able to explain them. The
/// check module writes the report. The signal then goes where it would have gone without Heddle.
namespace heddle::offload {

inline constexpr const char* kHowToLearnMore =
    "'heddle check' finds more; OFFLOAD_TRACK_ALLOCATION_TRACES=1 and OFFLOAD_TRACK_NUM_KERNEL_LAUNCH_TRACES=8 add "
    "stacks here";

struct FaultReport {
  device::Fault fault;
  std::optional<int> device;  ///< Whose kernel it was in.
  bool may_be_expected;       ///< The program has a handler, and may have protected the page itself.
  std::string nearby;         ///< Lines on the mapping that is closest.
};

/// What the check module exports as `heddle_report_fault`. True if the thread is to try again.
using ReportFault = bool (*)(const FaultReport& report);

/// Only the first call does anything.
void catch_faults();

}  // namespace heddle::offload
