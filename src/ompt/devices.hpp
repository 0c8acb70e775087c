#pragma once

#include <omp-tools.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "ompt/device_trace.hpp"

/// The devices that the tool knows: their beginnings and ends, their code, and their entry points.
namespace heddle::ompt {

/// Tells the tool of the device the first time, and returns when it has heard.
DeviceTrace& introduce_device(int number);

/// `program` tells apart the images that are on one device at one time.
void note_loaded(int number, std::uintptr_t program, std::span<const std::byte> image);
void note_unloaded(int number, std::uintptr_t program);

/// For finalisation: delivers all records, and tells of the end of each image and each device. All go on working.
void end_all_devices();

ompt_device_time_t device_time();

}  // namespace heddle::ompt
