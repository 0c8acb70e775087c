#pragma once

#include "events/events.hpp"

namespace heddle::core {

using events::Dependence;
using events::DependenceKind;
using events::Dependences;

}  // namespace heddle::core
