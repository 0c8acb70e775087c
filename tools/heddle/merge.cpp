#include "profile/merge.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "base/text.hpp"
#include "heddle/draft.hpp"
#include "heddle/options.hpp"
#include "heddle/subcommand.hpp"

namespace heddle::command {
namespace {

namespace fs = std::filesystem;

int merge(const Invocation& invocation) {
  const std::string path = required_output(invocation, "merge");
  const auto cannot_write = [&](const char* reason) {
    return Failure(kBadUsage, format("cannot write '%s': %s", path.c_str(), reason));
  };
  // As when a shell's pattern follows -o, or takes in the last result.
  for (const std::string& input : invocation.operands) {
    if (std::error_code absent; fs::equivalent(input, path, absent))
      throw cannot_write("it is one of the files to merge");
  }
  if (const fs::file_status status = fs::symlink_status(path); fs::exists(status)) {
    if (!fs::is_regular_file(status)) throw cannot_write("it is not a plain file");
    if (!invocation.options.contains("--force"))
      throw Failure(kBadUsage, format("'%s' exists\n  hint: --force replaces it", path.c_str()));
  }

  const Draft draft(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(std::fopen(draft.path().c_str(), "wxe"), std::fclose);
  if (output == nullptr) throw cannot_write(std::strerror(errno));
  const Result<std::size_t> processes = profile::merge_traces(invocation.operands, output.get());
  if (!processes) throw Failure(kBadUsage, processes.error().message);
  if (std::fflush(output.get()) != 0 || std::ferror(output.get()) != 0) throw cannot_write(std::strerror(errno));
  draft.publish();
  std::printf("wrote %s to '%s'\n", count_of(*processes, "process", "es").c_str(), path.c_str());
  return 0;
}

}  // namespace

Subcommand merge_subcommand() {
  return {.name = "merge",
          .summary = "Join the timelines of a job's ranks into one",
          .options = {{.name = kOutput, .value = "FILE", .help = "The new timeline"}, force_option()},
          .operands = Operands::kFiles,
          .run = merge};
}

}  // namespace heddle::command
