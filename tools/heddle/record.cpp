#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "heddle/installation.hpp"
#include "heddle/options.hpp"
#include "heddle/program.hpp"
#include "heddle/ranks.hpp"
#include "heddle/recordings.hpp"
#include "heddle/subcommand.hpp"
#include "heddle/supervise.hpp"
#include "os/output_path.hpp"
#include "os/report.hpp"
#include "record/file/path.hpp"
#include "record/problem.hpp"
#include "record/selection.hpp"

namespace heddle::command {
namespace {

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
void conclude(const std::set<std::string>& paths, int status) {
  if (paths.empty() && WIFSIGNALED(status)) {
    os::note("nothing was recorded before signal %d ended the program", WTERMSIG(status));
  } else if (paths.empty() && is_left_out()) {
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
  const std::string pattern = required_output(invocation, "record");
  const record::Selection checked(invocation.value_of("--launch"), invocation.value_of("--kernel"));
  run_plainly_if_left_out(invocation);
  // An earlier run's files all go, or they would be taken for this one's.
  std::set<std::string> earlier = recordings_named(pattern);
  earlier.insert(os::output_path(pattern));
  for (const std::string& path : earlier)
    record::require(record::check_may_write(path, invocation.options.contains("--force")));
  vet_program(invocation.operands.front(), {std::from_range, earlier});
  std::ranges::for_each(earlier, record::remove_recording);
  // The program may change its folder before it uses a device.
  setenv("HEDDLE_RECORD", std::filesystem::absolute(pattern).c_str(), 1);

  const int status = run_on_heddle(invocation.operands);
  if (pattern.find("%p", pattern.rfind('/') + 1) == std::string::npos) conclude(recordings_named(pattern), status);
  end_like(status);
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
                      device_option(),
                      ranks_option("Record"),
                      force_option()},
          .operands = Operands::kProgram,
          .run = record_program};
}

}  // namespace heddle::command
