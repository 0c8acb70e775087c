#include "heddle/flang_jobs.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>

#include "heddle/installation.hpp"
#include "heddle/scratch_folder.hpp"
#include "heddle/subcommand.hpp"
#include "os/file.hpp"
#include "os/spawn.hpp"

namespace heddle::command {
namespace {

int run(const Words& job, int error_descriptor = STDERR_FILENO) {
  const Result<pid_t> child = os::spawn(job, environ, {{error_descriptor, STDERR_FILENO}});
  if (!child) throw Failure(kCannotRun, fmt::format("cannot run '{}': {}", job[0], child.error().message));
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(*child, &status, 0));
  if (WIFSIGNALED(status))
    throw Failure(128 + WTERMSIG(status), fmt::format("{} ended: {}", job[0], strsignal(WTERMSIG(status))));
  return WEXITSTATUS(status);
}

struct Listing {
  std::vector<Words> jobs;
  std::string warnings;
};

/// Takes ` "word"` off the front of `text`.
std::string take_word(std::string_view& text) {
  std::string word;
  std::size_t next = 2;
  for (; next < text.size() && text[next] != '"'; ++next) {
    if (text[next] == '\\' && next + 1 < text.size()) ++next;
    word += text[next];
  }
  text.remove_prefix(std::min(next + 1, text.size()));
  return word;
}

/// What -### prints: a line of quoted words for each job, among other lines.
Listing read_listing(std::string_view text) {
  Listing listing;
  while (!text.empty()) {
    if (text.starts_with(" \"")) listing.jobs.emplace_back();
    while (text.starts_with(" \"")) listing.jobs.back().push_back(take_word(text));
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.contains(": warning: ")) listing.warnings += line;
    text.remove_prefix(line.size());
  }
  return listing;
}

bool runs(const Words& job, std::string_view tool) {
  return std::filesystem::path(job[0]).filename().string().starts_with(tool);
}

std::string* value_of(Words& job, std::string_view option) {
  const auto found = std::ranges::find(job, option);
  return found != job.end() && found + 1 != job.end() ? &found[1] : nullptr;
}

/// Makes the job before each call of the assembler write bitcode, straight to the assembler's output.
void bypass_assembler(std::vector<Words>& jobs) {
  for (std::size_t index = 1; index < jobs.size(); ++index) {
    Words& compiler = jobs[index - 1];
    std::string* assembly = value_of(compiler, "-o");
    const std::string* object = value_of(jobs[index], "--output-file");
    if (!runs(jobs[index], "ptxas") || assembly == nullptr || object == nullptr) continue;
    *assembly = *object;
    std::ranges::replace(compiler, std::string("-S"), std::string("-emit-llvm-bc"));
    jobs.erase(jobs.begin() + static_cast<std::ptrdiff_t>(index));
  }
}

/// Follows each job that writes a GPU's bitcode with src/device/bitcode/mend_flang.cpp.
void mend_kernels(std::vector<Words>& jobs) {
  for (auto job = jobs.begin(); job != jobs.end(); ++job) {
    const std::string* triple = value_of(*job, "-triple");
    const std::string* output = value_of(*job, "-o");
    if (triple == nullptr || !triple->starts_with("nvptx") || output == nullptr) continue;
    if (!std::ranges::contains(*job, "-emit-llvm-bc")) continue;
    job = jobs.insert(job + 1, Words{require_installed("mend-flang"), *output});
  }
}

}  // namespace

int run_flang_keeping_bitcode(const Words& command, const Words& link_options) {
  const ScratchFolder scratch("fc");
  setenv("TMPDIR", scratch.path().c_str(), 1);  // For the files that the jobs hand to each other.
  const os::File printed(memfd_create("heddle-jobs", MFD_CLOEXEC));
  if (printed.descriptor() < 0)
    throw Failure(kCannotRun, fmt::format("cannot ask '{}' for its jobs: {}", command[0], std::strerror(errno)));
  Words asking = command;
  asking.insert(asking.begin() + 1, "-###");
  // With these the driver answers by itself, and would do so twice.
  const auto is_question = [](std::string_view word) {
    return word == "-###" || word == "--version" || word == "-help" || word.starts_with("--help") ||
           word.starts_with("-dump") || word.starts_with("-print-") || word.starts_with("--print-");
  };
  if (std::ranges::any_of(command, is_question) || run(asking, printed.descriptor()) != 0) return run(command);
  Listing listing = read_listing(printed.read_all());
  if (listing.jobs.empty()) return run(command);

  fmt::print(stderr, "{}", listing.warnings);
  bypass_assembler(listing.jobs);
  mend_kernels(listing.jobs);
  const bool is_verbose = std::ranges::contains(command, "-v");
  for (Words& job : listing.jobs) {
    if (runs(job, "clang-linker-wrapper")) job.insert_range(job.begin() + 1, link_options);
    // Without a toolkit the driver falls back on a version of PTX that is older than any GPU that Heddle runs on.
    std::ranges::replace(job, std::string("+ptx42"), std::string("+ptx70"));
    // CMake reads the linker's libraries from this.
    if (is_verbose) fmt::print(stderr, " \"{}\" {}\n", job[0], fmt::join(job.begin() + 1, job.end(), " "));
    if (const int status = run(job); status != 0) return status;
  }
  return 0;
}

}  // namespace heddle::command
