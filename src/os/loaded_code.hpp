#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "base/compiler.hpp"
#include "base/result.hpp"

namespace heddle::os {

/// A shared object loaded from bytes in memory. Each one is a separate copy, with variables of its own.
class MemoryObject {
 public:
  /// Runs its constructors.
  static Result<MemoryObject> load(std::span<const std::byte> file);
  /// Runs its destructors.
  void unload() const;

  /// What the object itself exports under that name.
  std::optional<std::span<std::byte>> find(const char* name) const;

 private:
  MemoryObject(void* handle, int descriptor, ino_t inode) : handle_(handle), descriptor_(descriptor), inode_(inode) {}

  void* handle_;
  int descriptor_;  ///< Stays open, so that debuggers can read the file.
  ino_t inode_;
};

/// All the memory of the executable or shared object that holds `address`. Empty if there is none.
std::span<const std::byte> extent_of_object_at(const void* address);

/// The path of that object, for messages.
std::string name_of_object_at(const void* address);

/// "libfoo.so+0x1234", in the form that addr2line takes, for the call that returns to `address`.
std::string describe_call(CodeAddress address);

}  // namespace heddle::os
