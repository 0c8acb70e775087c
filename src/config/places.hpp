#pragma once

#include <cstdint>

#include "config/controls.hpp"

namespace heddle::config {

/// Where a thread runs, and the stretch of the place list over which it may spread the teams that it starts.
struct Placement {
  std::int16_t place = -1;  ///< -1: unbound.
  std::uint16_t partition_first = 0;
  std::uint16_t partition_count = 0;

  bool operator==(const Placement&) const = default;
};

/// For an initial thread: the whole place list, and its first place if binding is on. Binds nothing.
Placement initial_placement();

/// For member `thread_index` of a team that a thread at `primary` starts. Takes constant time. Gives `primary` back
/// if that is unbound or the policy is kFalse, and never moves member 0 to another place.
Placement place_thread(Placement primary, ProcBind policy, std::uint32_t team_size, std::uint32_t thread_index);

/// Confines the calling thread to a place. With -1, to the processors that the process started with.
void bind_this_thread(int place);

/// For the child of a fork. Leaves alone a mask that is not a place, as the program has chosen that.
void restore_original_affinity();

}  // namespace heddle::config
