// The real header, except that a spinning thread lets simulated time pass.
#pragma once

#define relax_processor relax_real_processor
#include_next "os/processor.hpp"
#undef relax_processor

namespace heddle::os {
void relax_processor();
}
