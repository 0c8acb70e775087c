#pragma once

#include <optional>

#include "offload/library.hpp"
#include "offload/source.hpp"
#include "offload/target.hpp"

/// The libraries with device code, and the devices that they run on. Devices are opened at the first need, follow from
/// the libraries' images, and stay for good. The host's number is the count of devices.
namespace heddle::offload {

/// `omp_initial_device`.
inline constexpr int kHostDevice = -1;
/// `omp_invalid_device`, as LLVM and as GCC number it.
constexpr bool is_invalid_device(int number) { return number == -2 || number == -4; }
/// `omp_default_device`, which only GCC declares.
inline constexpr int kDefaultDevice = -5;

/// `kDefaultDevice` as the current task's default device, and any other number as it is.
int resolve_device(int number);

void add_library(Library library);
void remove_library(const void* identity);

int device_count();
/// Opens none, and is safe in a signal handler.
int open_device_count();

/// For a routine's device number: the target, null for the host, and nothing if there is no such device.
std::optional<Target*> find_target(int number, const char* routine);

/// The same for a routine that cannot report a failure, where a wrong number ends the program.
Target* require_target(int number, const char* routine);

/// For a construct's device number. Null if the construct is to run on the host.
Target* target_for_construct(int number, Site site);

}  // namespace heddle::offload
