#pragma once

#include <string>
#include <vector>

#include "config/settings.hpp"

namespace heddle::config {

struct SettingInForce {
  const char* name;
  std::string value;
  /// The variables that gave it this value, or "default".
  std::string origin;
};

/// An entry for each row of the table.
std::vector<SettingInForce> settings_in_force(const Settings& settings);

/// OMP_DISPLAY_ENV's report, on standard error. `verbose` adds the variables that are not OpenMP's own.
void display_environment(const Settings& settings, bool verbose);

/// KMP_AFFINITY=verbose's report, on standard error.
void display_places(const Settings& settings);

}  // namespace heddle::config
