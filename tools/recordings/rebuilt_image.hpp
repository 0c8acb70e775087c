#pragma once

#include <optional>
#include <string>
#include <vector>

#include "recordings/request.hpp"

namespace heddle::recordings {

/// The symbol that a kernel of `recorded` has in `other`, which may be a build of edited source.
std::optional<std::string> counterpart_of(const std::string& kernel, ByteView recorded, ByteView other);

/// The device code of a program or library that was built again since the recording.
class RebuiltProgram {
 public:
  explicit RebuiltProgram(std::string path);

  struct Successor {
    device::Image image;  ///< Lasts as long as this object.
    std::string kernel;
  };

  /// What has become of a kernel of `recorded`, in an image of the same format. Throws if nothing has.
  Successor find(const std::string& kernel, ByteView recorded) const;

 private:
  std::string path_;
  std::string bytes_;
  std::vector<device::Image> images_;
};

}  // namespace heddle::recordings
