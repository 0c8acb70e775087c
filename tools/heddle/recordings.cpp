// The subcommands that read a recording.

#include "heddle/recordings.hpp"

#include "heddle/installation.hpp"
#include "heddle/options.hpp"
#include "heddle/program.hpp"

namespace heddle::command {
namespace {

Option launch_option(const char* value, const char* help) { return {.name = "--launch", .value = value, .help = help}; }
Option json_option() { return {.name = "--json", .help = "Print JSON"}; }

Option types_option() {
  return {.name = "--as", .value = "TYPES", .help = "Read variables as this type: double, or flux=float,cells=int"};
}

std::vector<Option> with_comparison_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {{.name = "--rtol", .value = "X", .help = "Let floating-point values differ by this fraction"},
                  {.name = "--atol", .value = "X", .help = "And by this amount besides"},
                  types_option(),
                  json_option()});
  return options;
}

}  // namespace

void hand_over(const std::string& subcommand, const Invocation& invocation) {
  Words words{require_installed("recordings"), subcommand};
  for (const auto& [names, value] : invocation.options) {
    words.push_back(names.substr(names.find(',') + 1) + "=" + value);
  }
  words.emplace_back("--");
  words.append_range(invocation.operands);
  execute(words.front(), words);
}

Subcommand inspect_subcommand() {
  return {.name = "inspect",
          .summary = "List a recording's launches, or show one",
          .options = {launch_option("N", "Show this launch's arguments and variables"), types_option(), json_option()},
          .operands = Operands::kFiles,
          .run = [](const Invocation& given) -> int { hand_over("inspect", given); }};
}

Subcommand replay_subcommand() {
  return {
      .name = "replay",
      .summary = "Run recorded launches again, without the program. This executes code from the file",
      .options = with_comparison_options(
          {launch_option("RANGE", "Only these launches, such as 57 or 10-20"),
           {.name = "--verify", .help = "Compare the output with the recorded one"},
           {.name = "--teams", .value = "LIST", .help = "Numbers of teams to try, such as 1,8,64"},
           {.name = "--threads", .value = "LIST", .help = "Thread limits to try"},
           {.name = "--repeat", .value = "N", .help = "Time this many runs, each from the recorded input"},
           {.name = "--device", .value = "DEVICE", .help = "Where to run", .choices = {"cpu", "emu", "cuda"}},
           {.name = "--check", .help = "Look for memory errors, as 'heddle check' does"},
           {.name = "--debug", .help = "Start gdb at the kernel"},
           {.name = "--image-from",
            .value = "PROGRAM",
            .help = "Take the kernels from this rebuilt program or library"},
           {.name = "--save-output", .value = "FILE", .help = "Write the launch, with its new output, as a recording"},
           force_option()}),
      .operands = Operands::kFiles,
      .run = [](const Invocation& given) -> int { hand_over("replay", given); }};
}

Subcommand diff_subcommand() {
  return {
      .name = "diff",
      .summary = "Show what a recorded launch changed, or where two recordings part",
      .options = with_comparison_options(
          {launch_option("RANGE", "The launch, or for two recordings those to compare"),
           {.name = "--raw", .help = "Print each run of bytes that differ: offset, length, both values, variable"}}),
      .operands = Operands::kFiles,
      .run = [](const Invocation& given) -> int { hand_over("diff", given); }};
}

Subcommand extract_subcommand() {
  return {.name = "extract",
          .summary = "Copy one launch of a recording into a small file of its own",
          .options = {launch_option("N", "The launch"),
                      {.name = kOutput, .value = "FILE", .help = "The new recording"},
                      force_option()},
          .operands = Operands::kFiles,
          .run = [](const Invocation& given) -> int { hand_over("extract", given); }};
}

}  // namespace heddle::command
