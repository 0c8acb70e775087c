#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace heddle::audit {

/// What the kernel handed to this process. Valid until the program's own code runs, as that may change the environment.
struct Process {
  char** arguments = nullptr;
  char** environment = nullptr;

  /// Empty if the variable is not set.
  std::string_view variable(std::string_view name) const;

  /// An entry of the auxiliary vector, or 0.
  std::uintptr_t auxiliary(std::uintptr_t type) const;
};

/// Writes the pieces and a null to `buffer`, which has room for them, and gives the text.
std::string_view join(char* buffer, std::initializer_list<std::string_view> pieces);

/// Writes to standard error in one call.
void print(std::initializer_list<std::string_view> pieces);

/// Asks the kernel, so that a bad address gives no fault.
bool is_readable(const void* address);

[[noreturn]] void exit_process(int status);

}  // namespace heddle::audit
