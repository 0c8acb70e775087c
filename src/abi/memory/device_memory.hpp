#pragma once

#include "abi/memory/handles.hpp"

namespace heddle::abi {

int default_device();

core::MemorySource source_of(const Space& space);

}  // namespace heddle::abi
