#include "heddle/installation.hpp"

#include <unistd.h>

#include <filesystem>

#include "heddle/subcommand.hpp"
#include "os/parts.hpp"

namespace heddle::command {

std::string prefix() { return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string in_lib_directory(std::string_view relative) {
  return std::filesystem::path(prefix()) / HEDDLE_LIBDIR / relative;
}

std::string require_installed(std::string_view file) {
  std::string path = (std::filesystem::path(in_lib_directory("heddle")) / file).lexically_normal();
  if (access(path.c_str(), R_OK) == 0) return path;
  throw Failure(kCannotRun, "this needs a part of Heddle that is not installed: cannot read '" + path +
                                "'\n  hint: " + os::how_to_install(file));
}

}  // namespace heddle::command
