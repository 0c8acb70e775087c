#include "device/gpu/compile.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "device/gpu/disk_cache.hpp"
#include "os/file.hpp"
#include "os/module.hpp"
#include "os/spawn.hpp"

namespace heddle::device::gpu {
namespace {

std::string version_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return path;
  return format("%jd %jd %ld", static_cast<std::intmax_t>(status.st_size),
                static_cast<std::intmax_t>(status.st_mtim.tv_sec), status.st_mtim.tv_nsec);
}

Result<std::string> run(std::span<const std::string> command, std::string_view input) {
  const os::File in(memfd_create("heddle-image", MFD_CLOEXEC));
  const os::File out(memfd_create("heddle-code", MFD_CLOEXEC));
  const os::File errors(memfd_create("heddle-errors", MFD_CLOEXEC));
  if (in.descriptor() < 0 || out.descriptor() < 0 || errors.descriptor() < 0 || !in.write_all(input) ||
      lseek(in.descriptor(), 0, SEEK_SET) != 0) {
    return Error{format("cannot hand the image to its compiler: %s", std::strerror(errno))};
  }

  // What the program preloads, such as a sanitizer or a profiler, is not meant for the compiler.
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("LD_LIBRARY_PATH=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  const char* const name = command[0].c_str();
  const Result<pid_t> child = os::spawn(
      command, environment.data(),
      {{in.descriptor(), STDIN_FILENO}, {out.descriptor(), STDOUT_FILENO}, {errors.descriptor(), STDERR_FILENO}});
  if (!child) return Error{format("cannot start %s, which compiles bitcode: %s", name, child.error().message.c_str())};

  // A program that ignores SIGCHLD or reaps all children takes the status away. Output shows success just as well.
  int status = 0;
  while (waitpid(*child, &status, 0) < 0 && errno == EINTR) {
  }
  std::string output = out.read_all();
  if (status == 0 && !output.empty()) return output;
  const std::string reason(trim(errors.read_all()));
  return Error{!reason.empty() ? reason : format("%s ended with the wait status %d", name, status)};
}

}  // namespace

Result<std::string> compile(const char* compiler, std::span<const std::string> arguments, const Image& image,
                            const config::GpuSettings& settings) {
  std::vector<std::string> command{os::own_directory() + "/" + compiler, std::to_string(instrumentation_for(settings))};
  command.insert(command.end(), arguments.begin(), arguments.end());

  const std::string_view input = as_text(image.bytes);
  std::string recipe = compiler;
  for (const std::string& word : command)
    recipe.append(1, '\0').append(word.starts_with('/') ? version_of(word) : word);
  const std::string_view parts[] = {recipe, input};
  const std::string key = DiskCache::make_key(parts);

  const DiskCache cache(settings.cache_directory, settings.cache_bytes);
  if (std::optional<std::string> cached = cache.find(key)) return std::move(*cached);
  Result<std::string> compiled = run(command, input);
  if (compiled) cache.store(key, *compiled);
  return compiled;
}

}  // namespace heddle::device::gpu
