// The profiler's life: the runtime starts it, and it ends with the runtime or with the process.

#include <fcntl.h>
#include <omp-tools.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "base/compiler.hpp"
#include "base/text.hpp"
#include "config/setting_kinds.hpp"
#include "os/clock.hpp"
#include "os/rank.hpp"
#include "os/report.hpp"
#include "profile/callbacks.hpp"
#include "profile/crash.hpp"

namespace heddle::profile {
namespace {

/// A runtime starts its tool at the first use of OpenMP, and what came before is serial time too. The kernel gives a
/// process's start in coarse ticks, so this is the least that agrees with that and with the thread's processor time.
Nanoseconds age_of_process() {
  constexpr std::size_t kStartField = 19;  // After the name, which may hold anything.
  const std::string status = os::File(open("/proc/self/stat", O_RDONLY | O_CLOEXEC)).read_all();
  const auto fields = split(trim(std::string_view(status).substr(status.rfind(')') + 1)), ' ');
  const Nanoseconds busy = read_clock(CLOCK_THREAD_CPUTIME_ID);
  if (fields.size() <= kStartField) return busy;
  const Nanoseconds tick = 1'000'000'000 / sysconf(_SC_CLK_TCK);
  const Nanoseconds latest_start = (std::strtoull(std::string(fields[kStartField]).c_str(), nullptr, 10) + 1) * tick;
  const Nanoseconds now = read_clock(CLOCK_BOOTTIME);
  return std::max(busy, now - std::min(latest_start, now));
}

void write_timeline(bool is_last_chance) {
  Profile& profile = current_profile();
  if (profile.options().trace.empty()) return;
  const TraceFile file(profile.options().trace.c_str());
  profile.write_pending(file);
  if (is_last_chance) profile.write_unfinished(file);
}

int initialize(ompt_function_lookup_t lookup, int /*host_device*/, ompt_data_t* /*tool*/) {
  const Nanoseconds start = os::now_ns() - age_of_process();
  const Result<Options> options = Options::from_environment();
  const bool traces = options && !options->trace.empty();
  const Status ready = !options ? options.error()
                       : traces ? TraceFile::prepare(options->trace, TraceFile::Existing::kContinue)
                                : Status();
  if (!ready) {
    os::warn("this program runs without a profile: %s", ready.error().message.c_str());
    return 0;
  }
  direct_callbacks_to(*new Profile(*options, start));
  prepare_sites(traces);
  pthread_atfork(nullptr, nullptr,
                 [] { direct_callbacks_to(*new Profile(current_profile().options(), os::now_ns())); });
  if (traces) watch_for_crashes(write_timeline, reinterpret_cast<const void*>(lookup));
  register_callbacks(lookup);
  return 1;
}

void finalize(ompt_data_t* /*tool*/) {
  const Nanoseconds now = os::now_ns();
  write_timeline(true);
  current_profile().print_report(now);
}

}  // namespace
}  // namespace heddle::profile

HEDDLE_EXPORT ompt_start_tool_result_t* ompt_start_tool(unsigned /*openmp_version*/, const char* /*runtime*/) {
  const char* ranks = std::getenv(heddle::os::kRanksVariable);
  if (ranks != nullptr && heddle::os::is_among_ranks(heddle::config::unwrap(ranks)) == false) return nullptr;
  static constinit ompt_start_tool_result_t tool{heddle::profile::initialize, heddle::profile::finalize, {}};
  return &tool;
}
