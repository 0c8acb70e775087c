#include "heddle/launch.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {

Subcommand run_subcommand() {
  return {
      .name = "run",
      .summary = "Run an unmodified OpenMP program, and all that it starts, on Heddle",
      .options =
          {
              {.name = "--device",
               .value = "DEVICE",
               .help = "Where target regions run",
               .variable = "HEDDLE_DEVICE",
               .choices = {"cpu", "emu", "cuda"}},
          },
      .operands = Operands::kProgram,
      .run = [](const Invocation& invocation) -> int { launch_on_heddle(invocation.operands); },
  };
}

}  // namespace heddle::command
