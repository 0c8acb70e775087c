#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.hpp"
#include "debug/object.hpp"

/// From addresses to what the user wrote. Any thread may call these. Files are opened once, and stay open.
namespace heddle::debug {

/// An address as an object file knows it, which means the same in every process.
struct Place {
  auto operator<=>(const Place&) const = default;

  std::string object;  ///< A path. Empty if the address is in no file.
  std::uint64_t address = 0;
};

/// For an address in this process.
Place locate(std::uintptr_t address);

/// By the name of a source file.
bool is_fortran(const std::string& file);

/// Whether the file is the runtime, or one of its modules or helpers.
bool is_heddles(const std::string& object);

/// Calls `use` under a lock, unless the file cannot be read.
void with_object(const std::string& path, FunctionRef<void(const Object&)> use);

/// The frames of a stack that are the program's own: not Heddle's, nor those that start a process or a thread. Code
/// that the compiler outlined takes the name of the function that it came from. With no symbol, the name is
/// "file+0x1234".
std::vector<Frame> own_frames(std::span<const Place> stack);

/// "__omp_offloading_fd00_1a2b__Z5solvev_l41" gives "solve()". Other names stay as they are.
std::string source_function(std::string_view symbol);

/// "solver.c:41 in update_cells", with the path relative to the working directory if it is inside it.
std::string describe(const Frame& frame);

/// "at FRAME", then "from FRAME" for each further one, each after `line_start`.
std::string describe_stack(std::span<const Frame> frames, std::string_view line_start);

/// Relative to the working directory if it is inside it.
std::string short_path(const std::string& path);

}  // namespace heddle::debug
