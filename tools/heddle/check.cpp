#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include "check/sarif.hpp"
#include "check/suppressions.hpp"
#include "heddle/installation.hpp"
#include "heddle/options.hpp"
#include "heddle/program.hpp"
#include "heddle/ranks.hpp"
#include "heddle/scratch_folder.hpp"
#include "heddle/subcommand.hpp"
#include "heddle/supervise.hpp"
#include "os/file.hpp"
#include "os/output_path.hpp"
#include "os/report.hpp"

namespace heddle::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSuppressions = "HEDDLE_CHECK_SUPPRESSIONS";

Failure cannot_write(const std::string& path) {
  return {kBadUsage, fmt::format("cannot write '{}': {}", path, std::strerror(errno))};
}

/// Mistakes in them come out before the program starts, and the program may change its directory.
void vet_suppressions() {
  const char* const path = std::getenv(kSuppressions);
  if (path == nullptr || *path == '\0') return;
  if (fs::exists(path) && !fs::is_regular_file(path))
    throw Failure(kBadUsage, fmt::format("'{}' is not a plain file, which each checked process could read", path));
  if (const auto read = check::Suppressions::read(path); !read) throw Failure(kBadUsage, read.error().message);
  setenv(kSuppressions, fs::absolute(path).c_str(), 1);
}

/// Gives the program's wait status, and what all its processes found. They write that to a file for each rank, which is
/// in the file system, as they may have closed their descriptors.
std::pair<int, check::Outcome> run_checked(const Words& arguments) {
  const ScratchFolder logs("check");
  setenv("HEDDLE_CHECK", "1", 1);
  setenv("HEDDLE_CHECK_LOG", (logs.path() + "/log").c_str(), 1);
  const int status = run_on_heddle(arguments);
  std::string lines;
  for (const fs::path& log : std::set<fs::path>(fs::directory_iterator(logs.path()), {}))
    lines += os::File(open(log.c_str(), O_RDONLY | O_CLOEXEC)).read_all();
  return {status, check::read_log(lines)};
}

/// Empty if none is wanted.
std::string sarif_path_of(const Invocation& invocation) {
  const std::string given = invocation.value_of("--sarif");
  // All ranks can share a stream, such as /dev/stdout.
  const bool is_stream = given.starts_with("/dev/") && !given.starts_with("/dev/shm/");
  return given.empty() || is_stream ? given : os::output_path(given);
}

int run_check(const Invocation& invocation) {
  require_installed("check.so");
  run_plainly_if_left_out(invocation);
  const std::string sarif_path = sarif_path_of(invocation);
  vet_program(invocation.operands.front(), {sarif_path});
  vet_suppressions();
  std::optional<os::File> sarif;
  if (invocation.options.contains("--sarif")) {
    sarif.emplace(open(sarif_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (sarif->descriptor() < 0) throw cannot_write(sarif_path);
  }
  const auto [status, outcome] = run_checked(invocation.operands);

  if (sarif && !sarif->write_all(outcome.sarif)) {
    const int error = errno;
    std::ignore = ftruncate(sarif->descriptor(), 0);  // A part would not be JSON.
    errno = error;
    throw cannot_write(sarif_path);
  }
  if (!outcome.was_checked && is_left_out()) {
    os::warn("nothing was checked, as no rank that --ranks names used a device");
  } else if (!outcome.was_checked) {
    os::warn(
        "nothing was checked, as '%s' used no device\n  hint: build it with 'heddle cc --offload=cpu -g', and add "
        "--check to find missing transfers too",
        invocation.operands.front().c_str());
  }
  if (outcome.errors != 0) return check::kFoundErrors;
  end_like(status);
}

}  // namespace

Subcommand check_subcommand() {
  return {
      .name = "check",
      .summary = "Find a program's offload memory and mapping bugs, with no GPU",
      .options =
          {
              device_option({"cpu", "emu"}),
              {.name = "--sarif", .value = "FILE", .help = "Also write the findings there, as SARIF"},
              {.name = "--suppressions",
               .value = "FILE",
               .help = "Hide the findings that it lists, one 'KIND: PATTERN' to a line",
               .variable = kSuppressions},
              ranks_option("Check"),
          },
      .operands = Operands::kProgram,
      .run = run_check,
  };
}

}  // namespace heddle::command
