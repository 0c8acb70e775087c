#include "os/rank.hpp"

#include <cstdlib>

#include "base/number_list.hpp"
#include "base/text.hpp"

namespace heddle::os {
namespace {

struct Launcher {
  const char* rank;
  const char* size;  ///< Null if it does not tell.
};

/// An MPI launcher comes before the batch systems, as its ranks inherit the variables of the task that started them.
constexpr Launcher kLaunchers[] = {
    {kRankVariable, nullptr},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    // A batch script has SLURM_PROCID too, but no step.
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PALS_RANKID", nullptr},
    {"PMIX_RANK", nullptr},
};

std::optional<std::uint32_t> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  return parse_decimal(trim(value != nullptr ? value : ""), UINT32_MAX);
}

struct Place {
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> size;
};

Place place_in_job() {
  for (const Launcher& launcher : kLaunchers) {
    const std::optional<std::uint32_t> number = number_in(launcher.rank);
    if (!number) continue;
    if (launcher.size == nullptr) return {number};
    if (const std::optional<std::uint32_t> size = number_in(launcher.size))
      return *size > 1 ? Place{number, size} : Place{};
  }
  return {};
}

}  // namespace

std::optional<std::uint32_t> rank() { return place_in_job().rank; }
std::optional<std::uint32_t> rank_count() { return place_in_job().size; }

std::optional<bool> is_among_ranks(std::string_view list, std::uint32_t number) {
  if (trim(list).empty() || equals_ignoring_case(trim(list), "all")) return true;
  return NumberList::parse(list, 0).transform([&](const NumberList& ranks) { return ranks.contains(number); });
}

}  // namespace heddle::os
