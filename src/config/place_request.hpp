#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "config/topology.hpp"
#include "os/affinity.hpp"

namespace heddle::config {

inline constexpr int kMaxPlaces = 8192;

/// One term of KMP_HW_SUBSET: which units to keep inside each unit of the level above.
struct SubsetTerm {
  static constexpr int kFastestCores = INT32_MAX;

  Level level = Level::kThread;
  int count = INT32_MAX;
  int offset = 0;
  std::optional<int> efficiency;  ///< Counts only cores of this rank.
};

/// What the settings say about places, before it has met the machine.
struct PlaceRequest {
  enum class Kind : std::uint8_t {
    kNone,
    kListed,   ///< The places in `listed`.
    kUnits,    ///< A place for each unit at `level`.
    kCompact,  ///< A place for each hardware thread, widened to `level`, in KMP_AFFINITY's order.
  };

  Kind kind = Kind::kNone;
  const char* variable = "OMP_PROC_BIND";  ///< The one that asked, for warnings.
  std::vector<os::CpuSet> listed;
  Level level = Level::kCore;
  int count = kMaxPlaces;
  int stride = 1;
  int permute = 0;  ///< How many of socket, core and thread, from the last, sort first.
  int offset = 0;

  std::vector<SubsetTerm> subset;
  bool respect_mask = true;
  bool verbose = false;
};

}  // namespace heddle::config
