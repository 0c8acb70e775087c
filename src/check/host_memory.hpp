#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "base/function_ref.hpp"
#include "check/blocks.hpp"

namespace heddle::check {

/// Whether this process can read all of it.
bool is_readable(std::uintptr_t begin, std::size_t size);

/// "on the host's stack" and the like, or nothing if no memory is there.
std::optional<std::string> describe_host_address(std::uintptr_t address);

/// Calls `use` with the program's file and the variable, for a block whose name says where that is declared.
void with_declaration(const Block& block, FunctionRef<void(const debug::Object&, const debug::Declaration&)> use);

/// Finds the extent of the host's objects where it is certain: declared arrays, static variables and blocks from
/// glibc's malloc. A program's own allocator hides its blocks.
class HostObjects {
 public:
  struct Extent {
    std::uintptr_t begin;
    std::uintptr_t end;
    std::string what;
  };

  /// The object that a mapped block's original should lie within, if it does not.
  std::optional<Extent> overrun_by(const Block& block);

 private:
  std::optional<Extent> declared_array(const Block& block);
  std::optional<Extent> static_variable(std::uintptr_t address);

  std::map<const char*, std::optional<std::size_t>> array_sizes_;  ///< By name.
  std::map<std::uintptr_t, std::optional<Extent>> variables_;
};

}  // namespace heddle::check
