#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "config/controls.hpp"

namespace heddle::core {

/// What to do if a region cannot have exactly the threads that it asks for.
struct Strictness {
  bool fatal = true;
  /// The program's own words, or null.
  const char* message = nullptr;
};

struct ParallelClauses {
  /// Zero for no clause.
  std::uint32_t num_threads = 0;
  std::optional<config::ProcBind> bind;
  /// The rest of a `num_threads` list.
  std::span<const std::uint32_t> nested_sizes;
  std::optional<Strictness> strict;
  /// The program itself calls the primary thread's part.
  bool is_called_by_program = false;
};

/// Zero for no clause.
struct TeamsClauses {
  std::uint32_t fewest_teams = 0;
  std::uint32_t most_teams = 0;
  std::uint32_t thread_limit = 0;
};

}  // namespace heddle::core
