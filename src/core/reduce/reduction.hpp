#pragma once

#include <cstdint>
#include <utility>

#include "base/compiler.hpp"
#include "core/thread.hpp"

namespace heddle::core {

/// One thread's partial results of a `reduction` clause.
struct PartialResults {
  void* values;
  /// Adds the second thread's values to the first's.
  void (*combine)(void* into, void* from);
  bool can_update_atomically;
};

/// What a thread must do with its values.
enum class ReductionDuty : std::uint8_t {
  kNothing,           ///< Another thread has taken them over.
  kUpdate,            ///< Add them to the originals, and call `end_reduction`.
  kUpdateAtomically,  ///< Add them with atomic operations.
};

ReductionDuty begin_reduction(Thread& thread, const PartialResults& results, CodeAddress caller);

/// Harmless after `kUpdateAtomically`, which is never given while a tool listens.
HEDDLE_INLINE void end_reduction(Thread& thread, CodeAddress caller) {
  Member& member = *thread.member;
  events::emit(&events::Listener::reduction, events::Edge::kEnd, caller);
  if (member.held_for_reduction != nullptr) std::exchange(member.held_for_reduction, nullptr)->unlock();
}

}  // namespace heddle::core
