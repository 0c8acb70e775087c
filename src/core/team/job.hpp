#pragma once

#include <array>

#include "os/call.hpp"

namespace heddle::core {

class Thread;

/// Something for an idle worker to do outside any region.
using Errand = void (*)(Thread& thread);

/// What every member of a team runs. It fits in the line that a worker watches, so the worker needs no other.
struct Job {
  /// Knows how to call `function`, and what `arguments` mean. If null, `function` is an errand, or null to dismiss.
  void (*invoke)(const Job& job, Thread& thread) = nullptr;
  os::AnyFunction function = nullptr;
  std::array<void*, 5> arguments{};
};

}  // namespace heddle::core
