#pragma once

#include <string>
#include <string_view>

namespace heddle::command {

/// A new folder in TMPDIR, which goes with all that it holds when this object does.
class ScratchFolder {
 public:
  /// `subcommand` becomes part of its name. Throws a `Failure`.
  explicit ScratchFolder(std::string_view subcommand);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// Absolute, as a child may change its own folder.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace heddle::command
