#pragma once

#include <string>
#include <string_view>

namespace heddle::os {

/// Owns a file descriptor. With a negative one, from a call that failed, every operation fails.
class File {
 public:
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }

  /// From the file's start, as far as it can be read.
  std::string read_all() const;
  [[nodiscard]] bool write_all(std::string_view bytes) const;

 private:
  int descriptor_;
};

}  // namespace heddle::os
