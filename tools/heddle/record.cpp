// heddle record, and the subcommands that read what it wrote. Their work is in tools/recordings.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "heddle/installation.hpp"
#include "heddle/program.hpp"
#include "heddle/ranks.hpp"
#include "heddle/subcommand.hpp"
#include "heddle/supervise.hpp"
#include "os/output_path.hpp"
#include "os/report.hpp"
#include "record/file/path.hpp"
#include "record/problem.hpp"
#include "record/selection.hpp"

namespace heddle::command {
namespace {

constexpr const char* kOutput = "-o,--output";

[[noreturn]] void hand_over(const std::string& subcommand, const Invocation& invocation) {
  std::vector<std::string> words{require_installed("recordings"), subcommand};
  for (const auto& [names, value] : invocation.options) {
    words.push_back(names.substr(names.find(',') + 1) + "=" + value);
  }
  words.emplace_back("--");
  words.insert(words.end(), invocation.operands.begin(), invocation.operands.end());
  execute(words.front(), words);
}

/// Those of the program's processes and ranks too.
std::set<std::string> recordings_named(const std::string& pattern) {
  const std::string folder = pattern.substr(0, pattern.rfind('/') + 1);
  std::set<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(folder + ".", unreadable)) {
    if (std::string path = folder + entry.path().filename().string(); os::is_output_of(pattern, path))
      paths.insert(std::move(path));
  }
  return paths;
}

/// A process that crashed could not say what it left.
void conclude(const std::set<std::string>& paths) {
  if (paths.empty() && is_left_out()) {
    os::note("nothing was recorded, as no rank that --ranks names used a device");
  } else if (paths.empty()) {
    os::note(
        "nothing was recorded, as the program used no device\n"
        "  hint: 'heddle cc --offload=cpu' or '--offload=gpu' builds device code");
  }
  for (const std::string& path : paths) {
    const pid_t child = fork();
    if (child == 0) hand_over("conclude", {.operands = {path}});
    if (child > 0) waitpid(child, nullptr, 0);
  }
}

int record_program(const Invocation& invocation) {
  require_installed("record.so");
  const auto option = [&](const char* name) {
    return invocation.options.contains(name) ? invocation.options.at(name) : "";
  };
  const std::string pattern = option(kOutput);
  if (pattern.empty()) throw Failure(kBadUsage, "record needs a name for its file\n  hint: give it with -o FILE");
  const record::Selection checked(option("--launch"), option("--kernel"));
  run_plainly_if_left_out(invocation);
  // An earlier run's files all go, or they would be taken for this one's.
  std::set<std::string> earlier = recordings_named(pattern);
  earlier.insert(os::output_path(pattern));
  for (const std::string& path : earlier) record::require(record::check_may_write(path, !option("--force").empty()));
  // A mistyped program must not cost the user an earlier recording.
  const auto program = find_program(invocation.operands.front());
  require_servable(program);
  for (const std::string& path : earlier) {
    if (std::error_code absent; std::filesystem::equivalent(path, program, absent))
      throw Failure(kBadUsage, "the recording would replace the program itself\n  hint: give -o another name");
  }
  std::ranges::for_each(earlier, record::remove_recording);
  // The program may change its folder before it uses a device.
  setenv("HEDDLE_RECORD", std::filesystem::absolute(pattern).c_str(), 1);

  const int status = run_on_heddle(invocation.operands);
  if (pattern.find("%p", pattern.rfind('/') + 1) == std::string::npos) conclude(recordings_named(pattern));
  end_like(status);
}

Option launch_option(const char* value, const char* help) { return {.name = "--launch", .value = value, .help = help}; }
Option json_option() { return {.name = "--json", .help = "Print JSON"}; }
Option force_option() { return {.name = "--force", .help = "Replace the output file if it exists"}; }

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

Subcommand record_subcommand() {
  return {.name = "record",
          .summary = "Run a program, and keep each kernel launch with its input and what it changed",
          .options = {{.name = kOutput,
                       .value = "FILE",
                       .help = "The recording; %r stands for the rank, and %p for the process"},
                      {.name = "--kernel",
                       .value = "REGEX",
                       .help = "Keep only kernels whose name or source line matches",
                       .variable = "HEDDLE_RECORD_KERNEL"},
                      {.name = "--launch",
                       .value = "RANGE",
                       .help = "Keep only these launches, such as 57, 10-20 or 1,90-",
                       .variable = "HEDDLE_RECORD_LAUNCH"},
                      {.name = "--device",
                       .value = "DEVICE",
                       .help = "Where target regions run",
                       .variable = "HEDDLE_DEVICE",
                       .choices = {"cpu", "emu", "cuda"}},
                      ranks_option("Record"),
                      force_option()},
          .operands = Operands::kProgram,
          .run = record_program};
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
