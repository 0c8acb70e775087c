#include "core/reduce/task_reduction.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>
#include <utility>

#include "base/math.hpp"
#include "core/thread.hpp"
#include "os/report.hpp"

namespace heddle::core {
namespace {

// The compiler does not say, but a type's size is a multiple of its alignment.
std::size_t alignment_of(const TaskReduction& variable) {
  constexpr std::size_t kLargest = 4096;
  return std::max(std::size_t{1} << std::countr_zero(variable.size | kLargest), kFalseSharingRange);
}

// A copy that the runtime looks after is made by the first task that uses it. The byte after it says whether.
std::byte& made_flag(const TaskReduction& variable, std::uint32_t index) {
  return variable.copies[index * variable.stride + variable.size];
}

constexpr std::size_t kElsewhere = SIZE_MAX;

std::size_t offset_in(const TaskReduction& variable, std::uint32_t team_size, const void* address) {
  if (address == variable.target || address == variable.original) return 0;
  const std::size_t distance =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(variable.copies);
  if (distance >= team_size * variable.stride || distance % variable.stride >= variable.size) return kElsewhere;
  return distance % variable.stride;
}

}  // namespace

void add_task_reduction(Thread& thread, Scope& scope, TaskReduction variable) {
  const std::uint32_t team_size = thread.member->team_size();
  if (scope.reductions == nullptr) scope.reductions = new TaskReductions{{}, team_size};
  if (variable.combine != nullptr) {
    variable.stride = align_up(variable.size + 1, alignment_of(variable));
    variable.copies =
        static_cast<std::byte*>(operator new(team_size * variable.stride, std::align_val_t{alignment_of(variable)}));
    for (std::uint32_t index = 0; index < team_size; ++index) made_flag(variable, index) = std::byte{0};
  }
  scope.reductions->variables.push_back(variable);
}

OwnCopy find_task_reduction(const Thread& thread, const Scope& scope, const void* address) {
  const std::uint32_t index = thread.member->index;
  for (const Scope* around = &scope; around != nullptr; around = around->outer) {
    if (around->reductions == nullptr || index >= around->reductions->team_size) continue;
    for (const TaskReduction& variable : around->reductions->variables) {
      const std::size_t offset = offset_in(variable, around->reductions->team_size, address);
      if (offset == kElsewhere) continue;
      std::byte* copy = variable.copies + index * variable.stride;
      if (variable.combine != nullptr && std::exchange(made_flag(variable, index), std::byte{1}) == std::byte{0}) {
        std::memset(copy, 0, variable.size);
        if (variable.initialize != nullptr) variable.initialize(copy, variable.original);
      }
      return {copy + offset, static_cast<std::byte*>(variable.original) + offset};
    }
  }
  os::fatal(
      "an 'in_reduction' clause names the variable at %p, but no enclosing construct of this team reduces it\n"
      "  hint: name it in 'task_reduction' on a taskgroup, or in 'reduction(task, ...)'",
      address);
}

void finish_task_reductions(Scope& scope) {
  for (const TaskReduction& variable : scope.reductions->variables) {
    if (variable.combine == nullptr) continue;
    for (std::uint32_t index = 0; index < scope.reductions->team_size; ++index) {
      if (made_flag(variable, index) == std::byte{0}) continue;
      void* copy = variable.copies + index * variable.stride;
      variable.combine(variable.target, copy);
      if (variable.destroy != nullptr) variable.destroy(copy);
    }
    operator delete(variable.copies, std::align_val_t{alignment_of(variable)});
  }
  delete std::exchange(scope.reductions, nullptr);
}

}  // namespace heddle::core
