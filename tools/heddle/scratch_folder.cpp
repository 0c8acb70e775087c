#include "heddle/scratch_folder.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "heddle/subcommand.hpp"

namespace heddle::command {

ScratchFolder::ScratchFolder(std::string_view subcommand) {
  const char* const chosen = std::getenv("TMPDIR");
  const std::filesystem::path parent = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  path_ = std::filesystem::absolute(parent / fmt::format("heddle-{}-XXXXXX", subcommand));
  if (mkdtemp(path_.data()) != nullptr) return;
  const char* const reason = std::strerror(errno);
  throw Failure(kBadUsage, fmt::format("cannot create a folder in '{}': {}\n  hint: name another place in TMPDIR",
                                       parent.string(), reason));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace heddle::command
