#include "heddle/ranks.hpp"

#include <cstdlib>

#include "base/text.hpp"
#include "config/setting_kinds.hpp"
#include "heddle/launch.hpp"
#include "os/rank.hpp"

namespace heddle::command {
namespace {

std::string chosen_ranks() {
  const char* list = std::getenv(os::kRanksVariable);
  return std::string(config::unwrap(list != nullptr ? list : ""));
}

/// Or the job would seem to pass a check that never ran.
void require_some_rank(const std::string& list, std::uint32_t count) {
  for (std::uint32_t number = 0; number < count; ++number) {
    if (os::is_among_ranks(list, number) == true) return;
  }
  throw Failure(kBadUsage, format("'%s' names no rank of this job, which has 0 to %u", list.c_str(), count - 1));
}

}  // namespace

Option ranks_option(const std::string& verb) {
  return {.name = "--ranks",
          .value = "LIST",
          .help = verb + " only these ranks of an MPI or Slurm job, such as 0 or 0,4-7",
          .variable = os::kRanksVariable};
}

void run_plainly_if_left_out(const Invocation& invocation) {
  const std::string list = chosen_ranks();
  if (!os::is_among_ranks(list).has_value())
    throw Failure(kBadUsage, format("'%s' is not %s", list.c_str(), os::kExpectedRanks));
  if (const std::optional<std::uint32_t> count = os::rank_count()) require_some_rank(list, *count);
  // Outside a job, the program may be the launcher of one.
  if (os::rank() && is_left_out()) launch_on_heddle(invocation.operands);
}

bool is_left_out() { return os::is_among_ranks(chosen_ranks()) == false; }

}  // namespace heddle::command
