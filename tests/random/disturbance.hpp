// What shakes the schedule: delays in the program and inside the runtime, and a thread that OpenMP does not know.
#pragma once

#include <functional>

#include "program.hpp"

namespace random_program {

/// From now on, one call of `delay` in `odds` has an effect; none if that is 0.
void set_delay_odds(unsigned odds);

/// Spins, yields or sleeps; or has a signal stop this thread a few microseconds later, which is often in the runtime.
void delay(Value key);

/// Runs a job soon, on a thread that is in no team.
void run_outside(std::function<void()> job);

}  // namespace random_program
