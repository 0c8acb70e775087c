// The settings of MPI and Slurm jobs. os/rank.hpp gives them their meaning, which the command and the profiler share.
#pragma once

#include <cstdlib>

#include "config/setting_kinds.hpp"
#include "os/rank.hpp"

namespace heddle::config {

/// `os::rank` reads this itself. The row warns of a bad value, and shows the rank whoever gave it.
constexpr Setting rank_row() {
  return {os::kRankVariable,
          [](std::string_view text, Settings&) { return parse_decimal(trim(text), UINT32_MAX).has_value(); },
          [](const Settings&) { return os::rank() ? format("%u", *os::rank()) : ""; },
          [] { return std::string("a number"); }};
}

/// Turns the costly modes off in the ranks that it leaves out, so it must come after their rows.
constexpr Setting ranks_row() {
  return {os::kRanksVariable,
          [](std::string_view text, Settings& settings) {
            const std::optional<bool> is_chosen = os::is_among_ranks(unwrap(text));
            if (is_chosen == false) {
              settings.check.enabled = false;
              settings.record = {};
              settings.gpu.trace_categories = 0;
            }
            return is_chosen.has_value();
          },
          [](const Settings&) {
            const char* list = std::getenv(os::kRanksVariable);
            return std::string(list != nullptr && os::is_among_ranks(unwrap(list)).has_value() ? unwrap(list) : "all");
          },
          [] { return std::string(os::kExpectedRanks); }};
}

}  // namespace heddle::config
