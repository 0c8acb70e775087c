#include "heddle/installation.hpp"

#include <filesystem>

namespace heddle::command {

std::string in_lib_directory(std::string_view relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib" / relative;
}

}  // namespace heddle::command
