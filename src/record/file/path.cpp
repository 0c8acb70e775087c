#include "record/file/path.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/text.hpp"

namespace heddle::record {

Status check_may_write(const std::string& path, bool may_replace) {
  const char* const name = path.c_str();
  if (struct stat status{}; lstat(name, &status) == 0) {
    if (!S_ISREG(status.st_mode)) return Error{format("cannot write '%s': it is not a plain file", name)};
    if (!may_replace) return Error{format("'%s' exists\n  hint: --force replaces it", name)};
  }
  // It goes with the recording, and may as well be a file of the user's that happens to have that name.
  if (const std::string journal = journal_of(path); !may_replace && access(journal.c_str(), F_OK) == 0) {
    return Error{format("writing '%s' would remove '%s'\n  hint: --force allows that", name, journal.c_str())};
  }
  const std::string folder = path.substr(0, path.rfind('/') + 1) + ".";
  if (access(folder.c_str(), W_OK) != 0) return Error{format("cannot write '%s': %s", name, std::strerror(errno))};
  return {};
}

void remove_recording(const std::string& path) {
  unlink(path.c_str());
  unlink(journal_of(path).c_str());
}

}  // namespace heddle::record
