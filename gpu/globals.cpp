// These stand apart from their readers, which must not see the initial values.
#include "debug.hpp"

extern "C" {

// Clang defines it too, under -fopenmp-target-debug. For a bitcode image the host sets it.
[[gnu::weak]] extern const uint32_t __omp_rtl_debug_kind = 0;

[[gnu::weak, gnu::used, gnu::visibility("protected")]] heddle::gpu::DeviceEnvironment __heddle_environment{};
}
