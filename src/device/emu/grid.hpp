#pragma once

#include <optional>

#include "config/settings.hpp"
#include "device/emu/failure.hpp"
#include "device/emu/team.hpp"

namespace heddle::device::emu {

/// Runs every team of a launch, across the cores, and stops at the first failure.
std::optional<Failure> run_grid(const Grid& grid, const config::Settings& settings);

}  // namespace heddle::device::emu
