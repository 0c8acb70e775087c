#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"
#include "core/loop/iterations.hpp"
#include "core/task/task.hpp"
#include "os/call.hpp"

namespace heddle::core {

class Thread;

/// What all the tasks of a `taskloop` are made from.
struct TaskPattern {
  TaskEntry entry;
  TaskTraits traits;
  std::int32_t priority;
  const void* data;
  std::size_t size;
  std::size_t alignment;
  /// The compiler's own code for copying the data. Without it, a copy of the bytes is as good as the original.
  os::AnyFunction copy;
  /// Makes the payload of the task whose loop variable goes from `first` to just short of `end`.
  void (*fill)(void* payload, const TaskPattern& pattern, std::uint64_t first, std::uint64_t end, std::uint64_t step,
               bool is_last);
  /// For `fill`: where things are in the data.
  std::array<std::uint32_t, 3> offsets;
};

/// The `grainsize` or `num_tasks` clause.
struct TaskloopGrain {
  enum class Kind : std::uint8_t { kDefault, kGrainsize, kTaskCount };
  Kind kind = Kind::kDefault;
  bool strict = false;
  std::uint64_t value = 0;
};

/// Makes the loop's tasks, and does not wait for them.
void spawn_taskloop(Thread& thread, const TaskPattern& pattern, const Iterations& iterations, TaskloopGrain grain,
                    CodeAddress caller);

}  // namespace heddle::core
