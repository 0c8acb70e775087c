#pragma once

#include <memory>
#include <optional>
#include <string>

#include "record/type.hpp"

namespace heddle::record {

/// What a compiler tells the runtime about a variable.
struct Mention {
  std::string expression;  ///< "grid->cells[0:n]", or the symbol of a global.
  std::string file;        ///< Of its declaration. Empty for a global.
  int line = 0;
  std::string object;    ///< The path of the program or library.
  std::string function;  ///< That mentions it: "solver.cpp:41 in Solver::step".
};

struct ElementType {
  Type type;
  std::string stem;  ///< The part of the expression that names the array or structure: "grid->cells". May be empty.
};

/// Finds types in the host's debug information, which serves for every kind of device. Reading is lazy, a translation
/// unit at a time.
class VariableTypes {
 public:
  VariableTypes();
  ~VariableTypes();

  /// Nothing, rather than a guess. `kernel` is the symbol of a kernel that uses the variable; with `Mention::function`
  /// it tells the instances of a template apart.
  std::optional<ElementType> find(const Mention& mention, const std::string& kernel);

 private:
  struct Index;
  std::unique_ptr<Index> index_;
};

}  // namespace heddle::record
