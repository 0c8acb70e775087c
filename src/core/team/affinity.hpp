#pragma once

#include <cstdint>

namespace heddle::core {

class Thread;

/// Binds the calling thread, unless it is already there. -1 unbinds it.
void move_to_place(Thread& thread, std::int16_t place);

/// After a region: KMP_AFFINITY=reset unbinds an initial thread that is back in serial code.
void reset_affinity_if_asked(Thread& thread);

}  // namespace heddle::core
