#include "device/emu/grid.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <utility>

#include "device/emu/workers.hpp"
#include "os/clock.hpp"

namespace heddle::device::emu {
namespace {

/// After spinning for this long, a team may well be waiting for one that no core is free to start.
constexpr std::uint64_t kStallNs = 50'000'000;

/// Neighbouring teams touch neighbouring memory, so they are claimed in runs, yet enough runs to even out the load.
constexpr std::uint32_t kRunsForEachProcessor = 16;

/// Hands the teams of one launch out in order.
/// Invariant: only the thread that sets `failed_` writes `failure_`. All atomics are relaxed, as the workers' mutex
/// orders whatever the helpers did before the end of the launch.
class GridRun {
 public:
  GridRun(const Grid& grid, const config::Settings& settings)
      : grid_(grid), processors_(settings.usable_processors), workers_(Workers::instance(settings.machine.mask)) {
    // A team that waits for another must not hold that one back in its own run.
    if (grid.kernel->may_block == 0) run_length_ = std::max(grid.teams / (processors_ * kRunsForEachProcessor), 1U);
  }

  std::optional<Failure> run() {
    workers_.run(job_, std::min(grid_.teams, processors_) - 1);
    return std::move(failure_);
  }

  void operator()(Team& team) {
    // The host's rounding and flushing modes are not the GPU's.
    std::fenv_t host_environment;
    std::fegetenv(&host_environment);
    std::fesetenv(FE_DFL_ENV);
    team.prepare(grid_);
    while (!failed_.load(std::memory_order_relaxed)) {
      const std::uint64_t first = next_team_.fetch_add(run_length_, std::memory_order_relaxed);
      if (first >= grid_.teams) break;
      run_teams(team, static_cast<std::uint32_t>(first),
                static_cast<std::uint32_t>(std::min<std::uint64_t>(first + run_length_, grid_.teams)));
    }
    std::fesetenv(&host_environment);
  }

 private:
  void run_teams(Team& team, std::uint32_t first, std::uint32_t end) {
    std::uint64_t last_progress_ns = 0;
    std::optional<Failure> failure = team.run(first, end, [&](bool stalled) {
      const std::uint64_t now = os::now_ns();
      if (!stalled) last_progress_ns = now;
      if (now - last_progress_ns > kStallNs && next_team_.load(std::memory_order_relaxed) < grid_.teams) {
        workers_.add_helper(job_);
        last_progress_ns = now;
      }
      if (stalled) sched_yield();
      return !failed_.load(std::memory_order_relaxed);
    });
    if (failure && !failed_.exchange(true, std::memory_order_relaxed)) failure_ = std::move(failure);
  }

  const Grid& grid_;
  const std::uint32_t processors_;
  Workers& workers_;
  std::uint32_t run_length_ = 1;
  Workers::Job job_{*this};
  std::atomic<std::uint64_t> next_team_ = 0;
  std::atomic<bool> failed_ = false;
  std::optional<Failure> failure_;
};

}  // namespace

std::optional<Failure> run_grid(const Grid& grid, const config::Settings& settings) {
  return GridRun(grid, settings).run();
}

}  // namespace heddle::device::emu
