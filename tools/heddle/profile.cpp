#include <cstdlib>

#include "heddle/installation.hpp"
#include "heddle/launch.hpp"
#include "heddle/options.hpp"
#include "heddle/program.hpp"
#include "heddle/ranks.hpp"
#include "heddle/subcommand.hpp"
#include "profile/options.hpp"
#include "profile/trace_file.hpp"

namespace heddle::command {
namespace {

int run_profiled(const Invocation& invocation) {
  const std::string tool = require_installed("profile.so");
  run_plainly_if_left_out(invocation);
  // A name from -o is not one that an enclosing command has settled.
  if (invocation.options.contains(kOutput)) unsetenv(profile::kTraceHostVariable);
  const Result<profile::Options> options = profile::Options::from_environment();
  if (!options) throw Failure(kBadUsage, options.error().message);
  vet_program(invocation.operands.front(), {options->trace});
  if (!options->trace.empty()) {
    const Status ready = profile::TraceFile::prepare(options->trace, profile::TraceFile::Existing::kReplace);
    if (!ready) throw Failure(kBadUsage, ready.error().message);
    // The program may change its folder before it starts OpenMP, or before it starts other programs.
    setenv(profile::kTraceVariable, options->trace.c_str(), 1);
    setenv(profile::kTraceHostVariable, profile::host_name().c_str(), 1);
  }
  setenv("OMP_TOOL", "enabled", 1);
  setenv("OMP_TOOL_LIBRARIES", tool.c_str(), 1);
  launch_on_heddle(invocation.operands);
}

}  // namespace

Subcommand profile_subcommand() {
  return {
      .name = "profile",
      .summary = "Show where an OpenMP program's time goes, by source line",
      .options =
          {
              {.name = kOutput,
               .value = "FILE",
               .help = "Also write a timeline for Perfetto or chrome://tracing",
               .variable = profile::kTraceVariable},
              {.name = "--trace-limit",
               .value = "SIZE",
               .help = "End the timeline at this size, 1G by default",
               .variable = profile::kTraceLimitVariable},
              {.name = "--rows",
               .value = "N",
               .help = "Show this many rows of each table, 10 by default",
               .variable = profile::kRowsVariable},
              {.name = "--no-compare",
               .help = "Do not read transferred data to find redundant transfers",
               .variable = profile::kNoCompareVariable},
              ranks_option("Profile"),
          },
      .operands = Operands::kProgram,
      .run = run_profiled,
  };
}

}  // namespace heddle::command
