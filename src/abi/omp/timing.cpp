#include "base/compiler.hpp"
#include "os/clock.hpp"

using namespace heddle;

HEDDLE_EXPORT double omp_get_wtime() { return static_cast<double>(os::now_ns()) * 1e-9; }
HEDDLE_EXPORT double omp_get_wtick() { return static_cast<double>(os::clock_resolution_ns()) * 1e-9; }
