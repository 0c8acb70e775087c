#pragma once

#include <omp-tools.h>

#include "profile/profile.hpp"

namespace heddle::profile {

/// From now on the callbacks write to `fresh`. Call it while the process has no other thread that uses OpenMP.
void direct_callbacks_to(Profile& fresh);
Profile& current_profile();

void register_callbacks(ompt_function_lookup_t lookup);

}  // namespace heddle::profile
