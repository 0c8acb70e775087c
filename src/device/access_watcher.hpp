#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace heddle::device {

/// Judges the accesses that kernels make to memory which is not their device's own. Any thread may call it.
class AccessWatcher {
 public:
  struct Access {
    std::uintptr_t address;
    std::size_t size;
    bool is_write;
    bool is_copy;                ///< The source of a memcpy, which may have parts that were never set.
    std::uintptr_t instruction;  ///< Where the check returns to.
  };

  struct Origin {
    std::uint32_t team;
    std::uint32_t thread;
    std::span<const std::uintptr_t> stack;  ///< An address within the current instruction of each frame.
  };

  /// Before each access. If it says no, `report` must follow.
  virtual bool allows(const Access& access) = 0;
  /// Returns if the access may happen. `problem` is empty, unless the device has itself found the access out of
  /// bounds: "just past the end of the shared variable 'tile' (256 bytes)".
  virtual void report(const Access& access, std::string_view problem, const Origin& origin) = 0;

 protected:
  ~AccessWatcher() = default;
};

}  // namespace heddle::device
