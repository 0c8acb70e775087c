#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "debug/object.hpp"

namespace heddle::debug {

/// A variable, as a compiler names it to the runtime.
struct Declaration {
  std::string name;
  std::string file;
  int line;
};

/// The size of the variable, if it is an array with constant bounds.
std::optional<std::size_t> size_of_array(const Object& object, const Declaration& variable);

/// "grid.cells" or "rows[3].data": the scalar at `offset` in the variable, or in what it points to. Nothing for
/// Fortran.
std::optional<std::string> name_part(const Object& object, const Declaration& variable, std::size_t offset);

}  // namespace heddle::debug
