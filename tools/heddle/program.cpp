#include "heddle/program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "audit/elf_object.hpp"
#include "base/text.hpp"
#include "heddle/subcommand.hpp"
#include "os/c_strings.hpp"

namespace heddle::command {
namespace {

/// The `errno` that executing `file` would give for want of the file or of permission, or 0.
int obstacle_to_executing(const std::string& file) {
  struct stat status;
  if (stat(file.c_str(), &status) != 0) return errno;
  if (S_ISDIR(status.st_mode)) return EISDIR;
  return S_ISREG(status.st_mode) && access(file.c_str(), X_OK) == 0 ? 0 : EACCES;
}

Failure cannot_run(const std::string& file, int error) {
  return {error == ENOENT ? kNotFound : kCannotRun, fmt::format("cannot run '{}': {}", file, std::strerror(error))};
}

/// Empty if the file may be executed but not read. It stays mapped, as the process is about to end or be replaced.
std::string_view map_file(const std::string& file) {
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const auto size = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
  const void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  return bytes == MAP_FAILED ? std::string_view() : std::string_view(static_cast<const char*>(bytes), size);
}

/// What would make the kernel start `file` in secure mode, or null.
const char* privilege_gained_by(const std::string& file) {
  struct stat status;
  struct statvfs mount;
  if (stat(file.c_str(), &status) != 0 || statvfs(file.c_str(), &mount) != 0) return nullptr;
  if ((mount.f_flag & ST_NOSUID) != 0) return nullptr;
  if ((status.st_mode & S_ISUID) != 0 && status.st_uid != getuid()) return "is setuid";
  if ((status.st_mode & S_ISGID) != 0 && status.st_gid != getgid()) return "is setgid";
  if (getuid() != 0 && getxattr(file.c_str(), "security.capability", nullptr, 0) > 0) return "has file capabilities";
  return nullptr;
}

}  // namespace

std::string find_program(const std::string& name) {
  if (name.contains('/')) {
    if (const int error = obstacle_to_executing(name)) throw cannot_run(name, error);
    return name;
  }
  const char* path = std::getenv("PATH");
  std::string forbidden;
  for (const std::string_view directory : split(path != nullptr ? path : "/bin:/usr/bin", ':')) {
    std::string file = fmt::format("{}/{}", directory.empty() ? "." : directory, name);
    const int error = obstacle_to_executing(file);
    if (error == 0) return file;
    if (error == EACCES && forbidden.empty() && access(file.c_str(), F_OK) == 0) forbidden = file;
  }
  if (!forbidden.empty()) throw cannot_run(forbidden, EACCES);
  const std::string hint = obstacle_to_executing(name) == 0 ? fmt::format("\n  hint: did you mean './{}'?", name)
                           : name.contains('=')             ? "\n  hint: set variables before 'heddle'"
                                                            : "";
  throw Failure(kNotFound, fmt::format("cannot run '{}': no such program on PATH{}", name, hint));
}

void require_servable(const std::string& file) {
  const auto refuse = [&](std::string_view reason, std::string_view hint) {
    throw Failure(kCannotRun, fmt::format("cannot run '{}' on Heddle: it {}\n  hint: {}", file, reason, hint));
  };
  const std::string_view bytes = map_file(file);
  if (bytes.starts_with("#!")) return;  // The kernel ignores a script's privileges.
  if (const char* privilege = privilege_gained_by(file)) {
    refuse(fmt::format("{}, so the loader will not replace its libraries", privilege),
           "run a copy without the privilege, or gain it first, as in 'sudo heddle run -- PROGRAM'");
  }
  if (!bytes.starts_with(ELFMAG)) return;

  const std::optional<audit::ElfObject> object = audit::ElfObject::from_file(bytes);
  if (!object) {
    refuse("is damaged, or is not a 64-bit program", "build it again for this machine");
  } else if (object->holds_openmp_runtime()) {
    refuse("has an OpenMP runtime statically linked into it", audit::kRelinkHint);
  } else if (const std::string_view loader = object->interpreter(); loader.contains("ld-musl")) {
    refuse(fmt::format("is loaded by {}, and Heddle needs glibc's loader", loader), "build it against glibc");
  }
}

void vet_program(const std::string& name, const std::vector<std::string>& outputs) {
  const std::string file = find_program(name);
  require_servable(file);
  for (const std::string& output : outputs) {
    if (std::error_code absent; std::filesystem::equivalent(output, file, absent)) {
      throw Failure(kBadUsage,
                    fmt::format("'{}' would replace the program itself\n  hint: give the output another name", output));
    }
  }
}

void execute(const std::string& file, const std::vector<std::string>& arguments) {
  const std::vector<char*> words = os::as_c_strings(arguments);
  // execvp hands what the kernel rejects to the shell, which suits only a script with no "#!" line.
  (map_file(file).starts_with(ELFMAG) ? execv : execvp)(file.c_str(), words.data());
  if (errno != ENOENT) throw cannot_run(file, errno);
  throw Failure(kNotFound, fmt::format("cannot run '{}': the interpreter or loader that it names is missing", file));
}

}  // namespace heddle::command
