#include "os/file.hpp"

#include <unistd.h>

#include <cerrno>

namespace heddle::os {

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string File::read_all() const {
  std::string bytes;
  char piece[16384];
  for (;;) {
    const ssize_t count = pread(descriptor_, piece, sizeof piece, static_cast<off_t>(bytes.size()));
    if (count > 0) {
      bytes.append(piece, count);
    } else if (count == 0 || errno != EINTR) {
      return bytes;
    }
  }
}

bool File::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace heddle::os
