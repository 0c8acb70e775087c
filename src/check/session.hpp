#pragma once

#include <mutex>
#include <vector>

#include "check/blocks.hpp"
#include "check/host_memory.hpp"
#include "check/reporter.hpp"

namespace heddle::check {

class Checker;

/// What the checkers of all devices share. It lives until the process ends.
struct Session {
  /// Outside `check` only the stacks that the settings ask for are kept, and only faults and bad frees are reported.
  const config::CheckSettings settings;

  /// Guards the rest. It is never held while a kernel runs, or while the program's memory is copied to a device.
  std::recursive_mutex mutex;
  Reporter reporter;
  History history;
  BlockTable blocks;
  HostObjects host_objects;
  std::vector<Checker*> checkers;
  /// A forked child shares the devices' memory with its parent, and must leave it alone.
  bool is_forked = false;
};

}  // namespace heddle::check
