#pragma once

#include <omp-tools.h>

#include <cstdint>

/// Target constructs and device routines, as callbacks and as trace records.
namespace heddle::ompt {

void begin_target_events();
/// Also ends all devices.
void end_target_events();

// Entry points, safe in a signal handler.
int get_target_info(std::uint64_t* device, ompt_id_t* target_id, ompt_id_t* operation_id);
int get_num_devices();

/// Heddle's own entry point, for the callback at an operation's end: its nanoseconds by the device's clock, or zero.
std::uint64_t get_device_duration();

}  // namespace heddle::ompt
