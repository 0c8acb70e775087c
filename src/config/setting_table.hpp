#pragma once

#include <span>
#include <string>
#include <string_view>

#include "config/settings.hpp"

namespace heddle::config {

/// One environment variable.
struct Setting {
  const char* name;
  /// Changes nothing if the value is bad, and then returns false.
  bool (*read)(std::string_view value, Settings& settings);
  /// The value in force, as one would write it in this variable.
  std::string (*show)(const Settings& settings);
  /// Completes "NAME='value' is not ...".
  std::string (*expected)();
};

/// Each name starts with one of these, which lets the search of the environment skip most entries at once.
inline constexpr std::string_view kInitialsOfSettings = "GHKLO";

/// Rows apply in order, so of two that set the same thing the later one wins.
std::span<const Setting> setting_table();

/// A value that could not be used as it stands.
struct Complaint {
  std::string variable;
  std::string message;
};

/// Works out the settings from "NAME=value" entries, of which the last for each name counts. `suffixes` are tried in
/// order on the names that begin with OMP_.
Settings derive_settings(std::vector<std::string> assignments, const Machine& machine,
                         std::vector<Complaint>& complaints,
                         std::span<const char* const> suffixes = std::array{"", "_ALL"});

}  // namespace heddle::config
