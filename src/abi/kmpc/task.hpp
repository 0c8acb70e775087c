#pragma once

#include <cstdint>
#include <span>

#include "abi/dependence_list.hpp"
#include "abi/kmpc/location.hpp"
#include "core/task/task.hpp"

namespace heddle::kmpc {

/// `kmp_task_t`: how a task's payload begins. The private variables follow, and then what `shareds` points to.
struct TaskHeader {
  using Routine = std::int32_t (*)(ThreadId, TaskHeader*);

  void* shareds;
  Routine routine;
  std::int32_t part;
  /// Only if the task must be entered.
  Routine destructors;
  /// Only if the task has the clause.
  std::int32_t priority;

  core::Task& task() { return core::Task::of_payload(this); }
};

/// `kmp_depend_info_t`.
struct DependInfo {
  const void* address;
  std::size_t size;
  std::uint8_t flags;
};

/// Clang passes two lists, of which the second is always empty.
abi::DependenceList dependences_of(std::span<const DependInfo> first, std::span<const DependInfo> second = {});

/// Does nothing unless the task has destructors.
void destroy_objects(TaskHeader& header);

}  // namespace heddle::kmpc
