#include "heddle/launch.hpp"
#include "heddle/options.hpp"
#include "heddle/ranks.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {

Subcommand run_subcommand() {
  return {
      .name = "run",
      .summary = "Run an unmodified OpenMP program, and all that it starts, on Heddle",
      .options =
          {
              device_option(),
              {.name = "--device-trace",
               .value = "LIST",
               .help = "Print what GPU code's runtime does: all, or some of calls,parallel,loops,sync,tasks,memory",
               .variable = "HEDDLE_DEVICE_TRACE"},
              {.name = "--trace-kernel",
               .value = "TEXT",
               .help = "Trace only kernels with this in their name",
               .variable = "HEDDLE_DEVICE_TRACE_KERNEL"},
              {.name = "--trace-team",
               .value = "N",
               .help = "Trace only this team",
               .variable = "HEDDLE_DEVICE_TRACE_TEAM"},
              {.name = "--trace-thread",
               .value = "N",
               .help = "Trace only this thread of a team",
               .variable = "HEDDLE_DEVICE_TRACE_THREAD"},
              {.name = "--device-asserts",
               .help = "Check GPU code's runtime, and the program's use of it",
               .variable = "HEDDLE_DEVICE_ASSERTS"},
              ranks_option("Trace"),
          },
      .operands = Operands::kProgram,
      .run = [](const Invocation& invocation) -> int {
        run_plainly_if_left_out(invocation);
        launch_on_heddle(invocation.operands);
      },
  };
}

}  // namespace heddle::command
