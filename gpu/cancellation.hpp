#pragma once

#include "state.hpp"

namespace heddle::gpu {

/// Why a thread joins its team. After a cancellation, threads meet for different reasons.
enum Errand : uint32_t { kAtBarrier, kReducing, kLeaving, kErrands };

/// What a team that `can_cancel` finds when it meets. The hardware's barriers cannot be abandoned, so a thread that has
/// left the region keeps attending until all have.
/// Invariant: outside `call_roll`, `present` is all zeros and flags only get set.
struct Roll {
  uint32_t present[kErrands];
  uint32_t region_cancelled;
  uint32_t loop_cancelled;
};

/// Whether `cancel` can have an effect. In a program that has none this is a constant.
inline bool can_cancel() { return Feature<Roll>::in_program() && __heddle_environment.cancellation != 0; }

inline Roll& team_roll() { return hardware::shared<Roll>(); }

/// Whether some threads of the caller's team have left the region for good, or are about to.
inline bool region_is_cancelled() {
  return can_cancel() && context().team_size() > 1 && hardware::load(team_roll().region_cancelled) != 0;
}

}  // namespace heddle::gpu
