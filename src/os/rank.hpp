#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// This process's place in an MPI or Slurm job, as its launcher tells through the environment.
namespace heddle::os {

inline constexpr const char* kRankVariable = "HEDDLE_RANK";
inline constexpr const char* kRanksVariable = "HEDDLE_RANKS";
/// Completes "'TEXT' is not ...".
inline constexpr const char* kExpectedRanks = "a list of ranks such as 0, 4-7 or 0,12-, or all";

/// Nothing outside a job, and in a job of one. Children share their parent's. Safe in a signal handler.
std::optional<std::uint32_t> rank();

/// Nothing also if the launcher does not tell.
std::optional<std::uint32_t> rank_count();

/// Whether a value of HEDDLE_RANKS takes in a rank. A process outside a job counts as rank 0. Nothing if the value is
/// bad.
std::optional<bool> is_among_ranks(std::string_view list, std::uint32_t number = rank().value_or(0));

}  // namespace heddle::os
