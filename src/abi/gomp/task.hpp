#pragma once

#include "abi/dependence_list.hpp"

namespace heddle::gomp {

/// Reads either of GCC's two forms of a list of dependences. Null is an empty list.
abi::DependenceList dependences_of(void* const* list);

}  // namespace heddle::gomp
