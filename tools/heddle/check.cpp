#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "check/sarif.hpp"
#include "check/suppressions.hpp"
#include "heddle/installation.hpp"
#include "heddle/program.hpp"
#include "heddle/subcommand.hpp"
#include "heddle/supervise.hpp"
#include "os/file.hpp"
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

/// What all the program's processes found. It is in the file system, as they may have closed their descriptors.
class Log {
 public:
  Log()
      : path_(fs::absolute(fs::temp_directory_path()) / "heddle-check-XXXXXX"),
        file_(mkostemp(path_.data(), O_CLOEXEC)) {
    if (file_.descriptor() < 0) throw cannot_write(path_);
    setenv("HEDDLE_CHECK_LOG", path_.c_str(), 1);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { unlink(path_.c_str()); }

  check::Outcome read() const { return check::read_log(file_.read_all()); }

 private:
  std::string path_;
  os::File file_;
};

int run_check(const Invocation& invocation) {
  require_installed("check.so");
  require_servable(find_program(invocation.operands.front()));
  vet_suppressions();
  const auto sarif_path = invocation.options.find("--sarif");
  std::optional<os::File> sarif;
  if (sarif_path != invocation.options.end()) {
    sarif.emplace(open(sarif_path->second.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (sarif->descriptor() < 0) throw cannot_write(sarif_path->second);
  }
  setenv("HEDDLE_CHECK", "1", 1);
  std::optional<Log> log(std::in_place);
  const int status = run_on_heddle(invocation.operands);
  const check::Outcome outcome = log->read();
  log.reset();

  if (sarif && !sarif->write_all(outcome.sarif)) throw cannot_write(sarif_path->second);
  if (!outcome.was_checked) {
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
              {.name = "--device",
               .value = "DEVICE",
               .help = "Where target regions run",
               .variable = "HEDDLE_DEVICE",
               .choices = {"cpu", "emu"}},
              {.name = "--sarif", .value = "FILE", .help = "Also write the findings there, as SARIF"},
              {.name = "--suppressions",
               .value = "FILE",
               .help = "Hide the findings that it lists, one 'KIND: PATTERN' to a line",
               .variable = kSuppressions},
          },
      .operands = Operands::kProgram,
      .run = run_check,
  };
}

}  // namespace heddle::command
