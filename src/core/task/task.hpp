#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/compiler.hpp"
#include "config/controls.hpp"
#include "events/events.hpp"
#include "sync/deque.hpp"
#include "sync/slabs.hpp"

namespace heddle::core {

class Family;
struct DependenceNode;
struct Scope;
struct Task;

using TaskDeque = sync::Deque<Task>;

/// A task's code. It receives the task's payload.
using TaskEntry = void (*)(void* payload);

struct TaskTraits {
  bool implicit : 1 = false;
  /// Its descendants all run at once.
  bool final : 1 = false;
  /// Heddle never moves a task that has begun, so only tools care.
  bool untied : 1 = false;
  bool mergeable : 1 = false;
  /// It is complete only once its event is fulfilled too.
  bool detached : 1 = false;
  /// It mostly waits for a device, so it runs on a thread outside the team.
  bool background : 1 = false;
  /// Its entry has things to clean up, so it is called even when the task is cancelled.
  bool must_be_entered : 1 = false;
  /// The program requires it to run before its creator goes on.
  bool undeferred : 1 = false;
  /// Its entry has returned early, and asks to be called again.
  bool unfinished : 1 = false;
};

/// An implicit or explicit task. An explicit one that may be deferred is followed in memory by its payload, whose
/// layout only the compiler's interface knows. A task that runs at once needs just the first cache line.
struct alignas(kCacheLine) Task : events::Subject {
  /// The task that lies suspended beneath this one on the thread's stack. Before it starts, the next in a
  /// `SharedQueue`.
  Task* beneath;
  /// Its creator's, until it is deferred or changes them; from then on `own_controls`.
  const config::TaskControls* controls;
  /// Null until it defers a child.
  Family* children;
  /// The family that counts it. A task that runs at once is counted nowhere, and has its creator's.
  Family* siblings;
  /// Its innermost taskgroup, or else the scope of the implicit task that it descends from.
  Scope* scope;
  /// What is pushed on the thread's deque at or above this position descends from this task.
  TaskDeque::Position floor;
  std::uint32_t payload_size;
  TaskTraits traits;
  /// How many tasks in a row, down to this one, were run at once by their creators.
  std::uint8_t depth;

  /// For a detached task: its body and its event, while each is outstanding.
  std::atomic<std::uint8_t> outstanding;

  TaskEntry entry;
  /// Null unless it has dependences.
  DependenceNode* node;
  /// Null if it is from the heap, in a block that begins `heap_offset` bytes before it.
  sync::Slabs* home;
  std::uint32_t heap_offset : 27;
  std::uint32_t heap_alignment_bits : 5;
  std::int32_t priority;
  union {
    config::TaskControls own_controls;
  };

  /// Leaves the fields to whoever makes or starts the task, as each way needs only some of them.
  Task() {}  // NOLINT(modernize-use-equals-default)

  void* payload() { return this + 1; }
  static Task& of_payload(void* payload) { return static_cast<Task*>(payload)[-1]; }

  config::TaskControls& edit_controls() {
    if (controls != &own_controls) own_controls = *controls;
    controls = &own_controls;
    return own_controls;
  }
};

static_assert(sizeof(Task) == 2 * kCacheLine);

}  // namespace heddle::core
