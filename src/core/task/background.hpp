#pragma once

#include "core/task/task.hpp"

namespace heddle::core {

/// Runs a ready task on a thread outside every team, so that it overlaps the program's work even where there is no
/// other thread. The process does not exit before such tasks are done.
void run_in_background(Task& task);

/// From now on, a thread that exits the process first runs the tasks that were released to it outside any region.
void finish_tasks_at_exit();

/// Ends the background threads that have nothing to do, and waits for that.
void dismiss_idle_background_threads();

}  // namespace heddle::core
