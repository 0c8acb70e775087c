#pragma once

#include "core/task/task.hpp"

namespace heddle::core {

/// Runs a ready task on a thread outside every team, so that it overlaps the program's work even where there is no
/// other thread. The process does not exit before such tasks are done.
void run_in_background(Task& task);

}  // namespace heddle::core
