#pragma once

#include <memory>
#include <utility>

#include "base/compiler.hpp"
#include "core/task/spawn.hpp"

namespace heddle::abi {

/// Runs `work` as a child of the current task that overlaps it, like a target construct with `nowait`.
template <typename Work>
void submit_target_task(Work work, core::Dependences dependences, CodeAddress caller) {
  const core::TaskEntry entry = [](void* payload) {
    if (!core::is_discarded(core::Thread::current())) (*static_cast<Work*>(payload))();
    std::destroy_at(static_cast<Work*>(payload));
  };
  core::Thread& thread = core::Thread::current();
  core::Task& task =
      core::allocate_task(thread, entry, {.background = true, .must_be_entered = true}, sizeof(Work), alignof(Work));
  std::construct_at(static_cast<Work*>(task.payload()), std::move(work));
  core::submit(thread, task, dependences, caller);
}

}  // namespace heddle::abi
